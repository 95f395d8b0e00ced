/* Mirrors: copies on the device of stretches of the program's memory, and the way back for what was written in them.
 *
 * Only written elements are stored, since the bytes between them may be another thread's, or read-only. Where no box
 * says which those are, a pristine copy on the device has what the host has, and the two are compared.
 */

#define MOST_TOUCHES 32
#define SMALL_FETCH (32L << 10) /* is compared on the host, which saves a launch and a wait */
#define ROWS_ORIGIN 4096

typedef struct { addresses area; int may_write; } touch;

struct mirror {
    mirror *next;
    addresses area;       /* rows of a table lie one after another, from ROWS_ORIGIN */
    const lw_span *rows;  /* if it has a table */
    long pitch;           /* in bytes */
    char *buffer, *pristine;
    char *at;             /* `area.first` on the device */
    char *before;         /* on the tray, it has no buffers, and its pristine copy is this one on the host */
    writes writes;
    tally *writer;        /* the last kernel to write it */
    addresses inspected;
    touch touches[MOST_TOUCHES]; /* by the host, since its last kernel; these bytes are current on the host */
    int touch_count;
    range_set outdated;   /* the host has these bytes, and the device does not */
    range_set disowned;   /* these are not to be stored, even if they lie in a box */
    unsigned arriving;    /* a bit for each queue that may still be reading the program's pinned memory for it */
    /* For streams: */
    int is_streamed;      /* it was made in one */
    addresses used;       /* by the kernels of this frame */
    departure *departure; /* if it is leaving. Then its writes are on their way to `landing`, or else to their places */
    char *landing;
    int frames_left;
    struct { writes writes; addresses wanted, skipped; int is_kept, is_used, is_written; } plan; /* for a kernel */
};

static char *place_of(const mirror *copy, uintptr_t address) { return copy->at + (address - copy->area.first); }
static char *pristine_of(const mirror *copy, uintptr_t address) {
    return copy->pristine + (place_of(copy, address) - copy->buffer);
}

RARE static mirror *new_mirror(addresses area) {
    mirror *made = running.device->spare_mirrors;
    if (made) {
        running.device->spare_mirrors = made->next;
    } else {
        lock(&process.records_lock);
        made = lasting_memory(sizeof *made);
        unlock(&process.records_lock);
    }
    if (made)
        *made = (mirror){.area = area, .writer = running.tally, .outdated = emptied(made->outdated),
                         .disowned = emptied(made->disowned)};
    return made;
}

/* Before the host may write the mirror's area. It waits even in a kernel that has been abandoned. */
RARE static void await_arrival(mirror *copy) {
    for (queue in = 0; in < QUEUES; in++)
        if (copy->arriving >> in & 1 && !running.device->problem) succeeded(running.device->does->finish(in));
    copy->arriving = 0;
}

RARE static void free_mirror(mirror **link) {
    mirror *old = *link;
    await_arrival(old);
    return_device_memory(old->buffer);
    return_device_memory(old->pristine);
    *link = old->next;
    old->next = running.device->spare_mirrors;
    running.device->spare_mirrors = old;
}

/* The first bytes in a part of a table's mirror that exist in the program. `*host` is set to them. */
RARE static addresses next_in_rows(const mirror *copy, addresses part, char **host) {
    const lw_span *span = copy->rows;
    const lw_rows *of = span->rows;
    for (long n = (long)(part.first - ROWS_ORIGIN) / copy->pitch; n < row_count(span); n++) {
        uintptr_t start = ROWS_ORIGIN + (uintptr_t)(n * copy->pitch);
        if (start >= part.end) break;
        addresses row = row_of(span, n);
        if (!row.end) continue;
        uintptr_t shift = ((const uintptr_t *)of->table)[(of->rows.low + n) * of->step] +
                          (uintptr_t)(of->columns.low * span->size) - start;
        addresses found = common_part(part, (addresses){row.first - shift, row.end - shift});
        *host = (char *)(found.first + shift);
        if (found.end) return found;
    }
    return (addresses){0, 0};
}

#define FOR_EACH_STRETCH(stretch, host, copy, part) \
    for (addresses stretch = {0, (part).first}; \
         stretch.end < (part).end && (stretch = next_stretch(copy, (addresses){stretch.end, (part).end}, &host)).end;)

static addresses next_stretch(const mirror *copy, addresses part, char **host) {
    *host = (char *)part.first;
    return copy->rows ? next_in_rows(copy, part, host) : part;
}

/* ---- Up ---- */

RARE static void stage_mirror(const void *frame, addresses part, char *staged) {
    char *host;
    FOR_EACH_STRETCH(stretch, host, frame, part)
        copy_bytes(staged + (stretch.first - part.first), host, size_of(stretch));
}

RARE static void refresh_pristine(mirror *copy, addresses area) {
    if (!size_of(area)) return;
    if (copy->before) stage_plainly(NULL, area, copy->before + (area.first - copy->area.first));
    else copy_on_device(pristine_of(copy, area.first), place_of(copy, area.first), size_of(area));
}

RARE static void upload_part(mirror *copy, addresses area) {
    send_up(MAIN_QUEUE, place_of(copy, area.first), area, stage_mirror, copy);
    ADD(running.tally->bytes_to_device, size_of(area));
    refresh_pristine(copy, common_part(area, copy->writes.compared));
}

/* Into a new mirror, for which no work has been queued yet. */
RARE static void upload_gap(mirror *made, addresses gap) {
    queue in = holder.is_streaming && buffer_of(made->buffer)->is_idle ? UP_QUEUE : MAIN_QUEUE;
    ADD(running.tally->bytes_to_device, size_of(gap));
    if (made->rows || !is_pinned(running.device, gap)) {
        send_up(in, place_of(made, gap.first), gap, stage_mirror, made);
        return;
    }
    start_upload(in, place_of(made, gap.first), (const char *)gap.first, size_of(gap));
    made->arriving |= 1u << in;
    ADD(running.tally->uploads, 1);
}

/* The host may not have written them yet, so the touches stay. */
RARE static void upload_touches(mirror *copy) {
    for (int n = 0; n < copy->touch_count; n++)
        if (copy->touches[n].may_write) upload_part(copy, copy->touches[n].area);
}

/* ---- Down ---- */

RARE static void unstage_own_boxes(const void *frame, addresses part, char *staged) {
    const mirror *copy = frame;
    FOR_EACH_OUTSIDE(own, &copy->disowned, part) unstage_boxes(&copy->writes, own, staged + (own.first - part.first));
}

RARE static void store_around_outdated(const mirror *copy, char *host, const char *staged, long bytes) {
    addresses changed = extent_of(host, (size_t)bytes);
    FOR_EACH_OUTSIDE(own, &copy->outdated, changed)
        copy_bytes((char *)own.first, staged + (own.first - changed.first), size_of(own));
}

/* Of bytes that differ from the pristine copy. */
static inline void store_change(const mirror *copy, char *host, const char *staged, long bytes) {
    if (copy->outdated.count) store_around_outdated(copy, host, staged, bytes);
    else copy_bytes(host, staged, bytes);
}

typedef struct {
    const mirror *copy;
    const unsigned char *mask;
    uintptr_t first; /* what the mask's first bit is for */
} changes;

static inline long next_flip(const unsigned char *mask, long n, long end, int bit) {
    while (n < end && (mask[n >> 3] >> (n & 7) & 1) == bit)
        n += !(n & 7) && *(const any_word *)(mask + (n >> 3)) == -(uint64_t)bit ? 64 : 1;
    return lw_min(n, end);
}

static void unstage_changes(const void *frame, addresses part, char *staged) {
    const changes *found = frame;
    int shift = __builtin_ctz((unsigned)found->copy->writes.unit);
    char *host;
    FOR_EACH_STRETCH(stretch, host, found->copy, part) {
        long first = (long)(stretch.first - found->first) >> shift, end = first + (size_of(stretch) >> shift);
        for (long n = first, after; (n = next_flip(found->mask, n, end, 0)) < end; n = after) {
            after = next_flip(found->mask, n, end, 1);
            long offset = (n - first) << shift;
            const char *changed = staged + (stretch.first - part.first) + offset;
            store_change(found->copy, host + offset, changed, (after - n) << shift);
        }
    }
}

RARE static void fetch_changes(const mirror *copy, addresses area) {
    static lw_function finder = {NULL, "lw_changes", "84ppp", NULL};
    unsigned char *mask = (unsigned char *)slot_memory(SLOTS);
    int unit = copy->writes.unit;
    long launches = running.launches, most = 8 * (MASK_BYTES - (long)sizeof(any_word));
    for (uintptr_t first = area.first; first < area.end; first += (uintptr_t)(most * unit)) {
        long count = lw_min((long)(area.end - first) / unit, most), bytes = (count + 7) / 8;
        char *now = place_of(copy, first), *before = pristine_of(copy, first);
        launch_in(running.device->with_changes, &finder, lw_spread(lw_max(bytes, LW_GROUP), 1, 1, LW_HIGHEST),
                  (void *[]){&count, &unit, &now, &before, &running.device->mask});
        if (!ASK(download, MAIN_QUEUE, (char *)mask, running.device->mask, bytes) || !await_device()) break;
        ADD(running.tally->bytes_from_device, bytes);
        long low = next_flip(mask, 0, count, 0);
        while (bytes && !mask[bytes - 1]) bytes--;
        addresses changed = {first + (uintptr_t)(low * unit), first + (uintptr_t)(lw_min(8 * bytes, count) * unit)};
        if (bytes) bring_down(now + low * unit, changed, unstage_changes, &(changes){copy, mask, first});
    }
    running.launches = launches;
}

/* `now` and `before` have a place for each byte of `area`. */
RARE static void merge_on_host(const mirror *copy, addresses area, char *now, const char *before) {
    addresses compared = common_part(area, copy->writes.compared);
    long unit = copy->writes.unit;
    char *host;
    unstage_own_boxes(copy, area, now);
    FOR_EACH_STRETCH(stretch, host, copy, compared) {
        long start = (long)(stretch.first - area.first), end = start + size_of(stretch);
        for (long i = start; (i = next_difference(now, before, i, end)) < end; i += unit) {
            i -= (i - start) & (unit - 1);
            store_change(copy, host + (i - start), now + i, unit);
        }
    }
}

RARE static void fetch_small(const mirror *copy, addresses area) {
    addresses compared = copy->before ? (addresses){0, 0} : common_part(area, copy->writes.compared);
    char *now = slot_memory(0);
    char *before = copy->before ? copy->before + (area.first - copy->area.first) : slot_memory(1);
    if (compared.end)
        (void)ASK(download, MAIN_QUEUE, before + (compared.first - area.first), pristine_of(copy, compared.first),
                  size_of(compared));
    if (ASK(download, MAIN_QUEUE, now, place_of(copy, area.first), size_of(area)) && await_device())
        merge_on_host(copy, area, now, before);
    count_download(size_of(area) + size_of(compared));
}

/* Untouched pages cost more to write than to copy, so threads take their faults while the device is still at work. */
RARE static void prepare_pages(const mirror *copy) {
    for (const box *filled = copy->writes.boxes; filled < copy->writes.boxes + copy->writes.box_count; filled++)
        if (size_of(filled->hull) >= 8 * THREAD_SHARE && is_on_every_page(filled)) fault_pages_in(filled->hull);
}

/* Whether its boxes are pinned and have no gaps, so that the device can store them. */
RARE static int comes_back_directly(const mirror *copy) {
    for (const box *filled = copy->writes.boxes; filled < copy->writes.boxes + copy->writes.box_count; filled++)
        if (filled->axes || !is_pinned(running.device, filled->hull)) return 0;
    return !copy->disowned.count;
}

RARE static void download_boxes(queue in, const mirror *copy, addresses area) {
    for (const box *filled = copy->writes.boxes; filled < copy->writes.boxes + copy->writes.box_count; filled++) {
        addresses part = common_part(area, filled->hull);
        if (part.end && ASK(download, in, (char *)part.first, place_of(copy, part.first), size_of(part)))
            count_download(size_of(part));
    }
}

RARE static void fetch_boxes(const mirror *copy, addresses area) {
    if (!comes_back_directly(copy)) {
        bring_down(place_of(copy, area.first), area, unstage_own_boxes, copy);
        return;
    }
    long started = nanoseconds();
    download_boxes(MAIN_QUEUE, copy, area);
    await_device();
    ADD(running.tally->copy_nanoseconds, nanoseconds() - started);
}

RARE static void fetch_large(const mirror *copy, addresses area) {
    addresses boxed = {0, 0}, compared = common_part(area, copy->writes.compared);
    for (int n = 0; n < copy->writes.box_count; n++) {
        const box *filled = &copy->writes.boxes[n];
        boxed = joined(boxed, common_part(area, filled->hull));
        if (!filled->axes && covers(filled->hull, compared) && !copy->disowned.count) compared = (addresses){0, 0};
    }
    if (boxed.end && await_device()) fetch_boxes(copy, boxed);
    fetch_changes(copy, compared);
}

/* Makes `area` current on the host. Returns the part of it that came down, which is rounded out to whole units. */
RARE static addresses fetch_writes(const mirror *copy, addresses area) {
    uintptr_t unit = copy->writes.compared.end ? (uintptr_t)copy->writes.unit : 1;
    area = common_part(area, hull_of_writes(&copy->writes));
    area = common_part((addresses){area.first & -unit, (area.end + unit - 1) & -unit}, hull_of_writes(&copy->writes));
    if (size_of(area) > SMALL_FETCH) fetch_large(copy, area);
    else if (area.end) fetch_small(copy, area);
    return area;
}

/* The same, for a mirror that will go on recording what is written. */
RARE static int fetch_part(mirror *copy, addresses area) {
    area = fetch_writes(copy, area);
    refresh_pristine(copy, common_part(area, copy->writes.compared));
    return area.end != 0;
}

static void forget_writes(mirror *copy) {
    copy->writes = (writes){0};
    copy->disowned = emptied(copy->disowned);
}
