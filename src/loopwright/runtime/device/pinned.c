/* Blocks of the program's memory that a device can copy from and to by itself. */

/* The list is under process.records_lock. An entry with an empty area is free. */
typedef struct pinned_block {
    struct pinned_block *next;
    addresses area;
    device *device;
    void *handle;
} pinned_block;

static pinned_block *pinned_blocks;

RARE static int is_pinned(const device *on, addresses area) {
    if (!LOAD(pinned_blocks) || !size_of(area)) return 0;
    lock(&process.records_lock);
    const pinned_block *found = pinned_blocks;
    while (found && !(found->device == on && covers(found->area, area))) found = found->next;
    unlock(&process.records_lock);
    return found != NULL;
}

RARE static int list_pinned(pinned_block made) {
    lock(&process.records_lock);
    pinned_block *entry = pinned_blocks;
    while (entry && entry->area.end) entry = entry->next;
    if (!entry && (entry = lasting_memory(sizeof *entry))) {
        entry->next = pinned_blocks;
        STORE(pinned_blocks, entry);
    }
    if (entry) made.next = entry->next, *entry = made;
    unlock(&process.records_lock);
    return entry != NULL;
}

/* Its device is null if there is no such block. */
RARE static pinned_block unlist_pinned(const void *first) {
    pinned_block found = {0};
    lock(&process.records_lock);
    for (pinned_block *entry = pinned_blocks; entry; entry = entry->next)
        if (entry->area.first == (uintptr_t)first) found = *entry, entry->area = (addresses){0, 0};
    unlock(&process.records_lock);
    return found;
}

static int may_call_driver(void) { return !process_objection() && !holder.visits && has_stack(DEVICE_STACK); }

PUBLIC RARE void *lw_pinned(long bytes) {
    KEEP_ERRNO;
    device *on = LOAD(device_settings.has_target) ? own_device(LOAD(device_settings.expected)) : NULL;
    if (!on || bytes <= 0 || !may_call_driver() || is_called_by_loader()) return map_memory(bytes);
    finish_chore(&on->opening);
    if (device_objection(on)) return map_memory(bytes);
    holder.has_started_device = 1;
    enter_device(on);
    void *handle = NULL;
    char *pinned = on->does->pin(bytes, &handle);
    if (pinned && !list_pinned((pinned_block){NULL, extent_of(pinned, (size_t)bytes), on, handle})) {
        on->does->unpin(pinned, handle);
        pinned = NULL;
    }
    leave_device();
    return pinned ? pinned : map_memory(bytes);
}

/* Where the driver is out of reach, the block lasts as long as the process. */
PUBLIC RARE void lw_unpin(void *block) {
    KEEP_ERRNO;
    if (!block) return;
    pinned_block found = unlist_pinned(block);
    if (!found.device) {
        unmap_memory(block);
    } else if (may_call_driver() && !device_objection(found.device)) {
        enter_device(found.device);
        found.device->does->unpin(block, found.handle);
        leave_device();
    }
}
