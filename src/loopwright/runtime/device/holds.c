/* The calls of holds.h, and lw_recall.
 *
 * A thread has a state and no stack of them, so a jump out of a paused hold simply leaves it outside.
 */

#define LEAST_COPY_ON_DEVICE 4096
#define STREAMING 8 /* added to HOLDING, in the states that callers keep */

/* `parts/keeping.c` defines these. Parts come first, since what they return may be for this thread's own device. */
static void release_parts(void), read_from_parts(void);
static void touch_in_parts(addresses, int may_write), free_in_parts(addresses);
static int writes_in_parts(void *to, const void *from, int value, unsigned long bytes); /* `parts/copies.c` */

static int may_use_device(void) {
    if (process_objection()) return 0;
    for (unsigned left = holder.has_opened; left; left &= left - 1) {
        int place = __builtin_ctz(left);
        if (!device_objection(&devices[place / MOST_DEVICES][place % MOST_DEVICES])) return 1;
    }
    return !holder.has_opened || holder.mirrors;
}

RARE static void end_hold(void) {
    KEEP_ERRNO;
    release_all_held();
    return_memory(FOR_INSPECTIONS, holder.inspections);
    holder.inspections = NULL;
}

static int change_state(int state) {
    int before = (holder.state ? holder.state : OUTSIDE) | holder.is_streaming;
    holder.is_streaming = state & STREAMING;
    state &= ~STREAMING;
    if (state == OUTSIDE) release_parts();
    if (state == LOOKING) read_from_parts();
    if (state == OUTSIDE && (holder.mirrors || holder.inspections)) end_hold();
    if (state == LOOKING && holder.mirrors) bring_all_back();
    if (state == OUTSIDE) holder.rent = 0, forget_mappings();
    holder.state = state;
    int is_counted = state != OUTSIDE && (holder.is_counted || may_use_device());
    if (is_counted != holder.is_counted) ADD(lw_holds, is_counted - holder.is_counted);
    holder.is_counted = is_counted;
    if (!is_counted) holder.block_count = 0;
    return before;
}

/* Code that runs in a pause was not prepared for the hold, and may have been reached by exit() or a jump. */
PUBLIC int lw_hold(void) {
    if (holder.state != HOLDING) release_parts();
    if (holder.state != HOLDING && holder.mirrors) release_all_held();
    return change_state(HOLDING | holder.is_streaming);
}

PUBLIC int lw_stream(void) {
    int before = lw_hold();
    holder.frames = holder.mapping_count = 0;
    holder.is_streaming = STREAMING;
    return before;
}

PUBLIC int lw_pause(int may_write) { return change_state(may_write || holder.state <= OUTSIDE ? OUTSIDE : LOOKING); }

PUBLIC void lw_restore(int state) { change_state(state); }

PUBLIC void lw_touch(const volatile void *first, unsigned long bytes, int may_write) {
    touch_in_parts(extent_of((const void *)first, bytes), may_write);
    announce_use(extent_of((const void *)first, bytes), may_write);
}

/* ---- memcpy and memset ---- */

static lw_array bytes_as_array(const void *first, unsigned long bytes, int is_filled) {
    lw_range all = {0, (long)bytes - 1};
    return (lw_array){.span = lw_span_of("", first, all, 1, LW_INTEGER, is_filled), .base = first, .reads = !is_filled,
                      .writes = all, .axes = is_filled, .filled = {{1, all}}};
}

/* Runs as a kernel would. `from` is null for a fill. Returns 0 having done nothing. */
RARE static int writes_on_device(void *to, const void *from, int value, unsigned long bytes) {
    KEEP_ERRNO;
    addresses target = extent_of(to, bytes), source = from ? extent_of(from, bytes) : (addresses){0, 0};
    if (holder.state != HOLDING || bytes < LEAST_COPY_ON_DEVICE || meet(target, source) || !may_be_held(target))
        return 0;
    long half = (long)bytes / 2;
    int is_target_held = held_bytes(target, 0) > half;
    if (from ? held_bytes(source, !is_target_held) <= half : !is_target_held) return 0;
    touch_in_parts(source, 0), touch_in_parts(target, 1);
    lw_array arrays[] = {bytes_as_array(to, bytes, 1), bytes_as_array(from, bytes, 0)};
    enter_device(holder.device);
    running.tally = holder.mirrors->writer;
    for (const mirror *copy = holder.mirrors; copy; copy = copy->next)
        if (meet(copy->area, from ? source : target)) running.tally = copy->writer;
    int is_placed = !running.failure && !place_arrays(arrays, from ? 2 : 1, 1, 0, NULL);
    if (is_placed) {
        if (from) copy_on_device(arrays[0].at, arrays[1].at, (long)bytes);
        else (void)ASK(fill, arrays[0].at, value, (long)bytes);
        bring_results_back();
        if (running.failure) stop_for_lost_results();
        free_own_mirrors();
    }
    leave_device();
    return is_placed;
}

PUBLIC void *lw_held_copy(void *to, const void *from, unsigned long bytes) {
    if (writes_in_parts(to, from, 0, bytes) || (holder.mirrors && writes_on_device(to, from, 0, bytes))) return to;
    lw_touch(from, bytes, 0);
    lw_touch(to, bytes, 1);
    return memmove(to, from, bytes);
}

PUBLIC void *lw_held_fill(void *to, int value, unsigned long bytes) {
    if (writes_in_parts(to, NULL, value, bytes) || (holder.mirrors && writes_on_device(to, NULL, value, bytes)))
        return to;
    lw_touch(to, bytes, 1);
    return memset(to, value, bytes);
}

/* ---- malloc and free ---- */

static void forget_block(int n) {
    memmove(&holder.blocks[n], &holder.blocks[n + 1], (size_t)(--holder.block_count - n) * sizeof *holder.blocks);
}

/* Temporaries die young, so the oldest block makes room. */
PUBLIC void lw_allocated(void *block, unsigned long bytes) {
    if (!block || !holder.is_counted) return;
    if (holder.block_count == COUNT(holder.blocks)) forget_block(0);
    holder.blocks[holder.block_count++] = extent_of(block, bytes);
}

/* What was written there need not come back, unless its mirror reaches further. */
RARE static void drop_mirrors_in(addresses block) {
    KEEP_ERRNO;
    enter_device(holder.device);
    for (mirror **link = &holder.mirrors; *link;)
        if (covers(block, (*link)->area)) discard_held(link);
        else if (meet(block, (*link)->area)) release_held(link);
        else link = &(*link)->next;
    leave_device();
}

PUBLIC void lw_freeing(void *block) {
    forget_mappings();
    for (int n = 0; n < holder.block_count; n++) {
        if (holder.blocks[n].first != (uintptr_t)block) continue;
        free_in_parts(holder.blocks[n]);
        if (holder.mirrors) drop_mirrors_in(holder.blocks[n]);
        forget_block(n);
        return;
    }
    if (block) release_parts(), release_all_held();
}

/* ---- Inspectors ---- */

PUBLIC RARE int lw_recall(const lw_offer *offer, const long *key, int keys, long *seen, int count) {
    size_t key_bytes = (size_t)keys * sizeof *key;
    if (keeps_data(offer) && !holder.inspections &&
        (holder.inspections = borrow_memory(FOR_INSPECTIONS, MOST_INSPECTIONS * sizeof(inspection))))
        forget_inspections(0);
    inspection *vacant = NULL;
    for (int n = 0; keeps_data(offer) && holder.inspections && n < MOST_INSPECTIONS; n++) {
        inspection *made = &holder.inspections[n];
        if (!made->site) vacant = made;
        if (made->site != offer->site || made->pending || made->keys != keys || made->count != count) continue;
        if (keys && memcmp(made->words, key, key_bytes)) continue;
        if (!has_same_tables(made)) {
            *(vacant = made) = (inspection){0};
            break;
        }
        memcpy(seen, made->words + keys, (size_t)count * sizeof *seen);
        return 1;
    }
    bring_all_back();
    if (vacant && keys + count <= INSPECTION_WORDS) {
        *vacant = (inspection){.site = offer->site, .pending = seen, .keys = keys, .count = count};
        if (keys) memcpy(vacant->words, key, key_bytes);
    }
    return 0;
}
