/* The mirrors that a thread's hold keeps. They do not overlap, and each is current but for the host's touches. */

#define MOST_HELD 256
#define LEAST_HELD 256             /* bytes: less may be a scalar, whose uses the host does not announce */
#define LARGEST_TOUCH (256L << 10) /* that is copied by itself */

void *__asan_get_current_fake_stack(void) __attribute__((weak));
void *__asan_addr_is_in_fake_stack(void *stack, void *address, void **first, void **end) __attribute__((weak));

/* What is on the stack may end, or be written, without a word. */
RARE static int may_be_held(addresses area) {
    if (holder.mirror_count >= MOST_HELD || size_of(area) < LEAST_HELD) return 0;
    if (meet(area, (addresses){self.stack.low, self.stack.high})) return 0;
    void *fake = __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : NULL;
    return !fake || !__asan_addr_is_in_fake_stack(fake, (char *)area.first + size_of(area) / 2, NULL, NULL);
}

/* Of `area`: the bytes that are held, or those in mirrors that the device has written. */
RARE static long held_bytes(addresses area, int only_unsaved) {
    long bytes = 0;
    for (const mirror *copy = holder.mirrors; copy; copy = copy->next)
        bytes += size_of(common_part(area, only_unsaved ? hull_of_writes(&copy->writes) : copy->area));
    return bytes;
}

static int is_plain_array(const lw_array *array) { return !array->span.rows && array->span.first != array->span.end; }

/* The kernel's own mirrors come first, since one may be about to replace some that are held. */
RARE static mirror *mirror_of(const lw_array *array) {
    mirror *lists[] = {running.mirrors, holder.mirrors};
    for (int i = 0; i < COUNT(lists) && array->span.first != array->span.end; i++)
        for (mirror *copy = lists[i]; copy; copy = copy->next)
            if (array->span.rows ? copy->rows == &array->span
                                 : !copy->rows && covers(copy->area, bounds_of(&array->span)))
                return copy;
    return NULL;
}

/* ---- What inspectors saw. It stands until any mirror that one has read is written or dropped, or a table differs. ---- */

#define MOST_INSPECTIONS 32
#define INSPECTION_WORDS 62
#define MOST_TABLES 8
#define TABLE_BYTES 768

typedef struct inspection {
    const lw_site *site;
    long *pending; /* the caller's `seen`, until the kernel begins */
    int keys, count;
    long words[INSPECTION_WORDS]; /* the key, and then what was seen */
    int table_count, table_bytes;
    addresses tables[MOST_TABLES]; /* small arrays that it read and that are not held, such as a lattice's directions */
    char contents[TABLE_BYTES];
} inspection;

RARE static void forget_inspections(int only_pending) {
    for (int n = 0; holder.inspections && n < MOST_INSPECTIONS; n++)
        if (holder.inspections[n].pending || !only_pending) holder.inspections[n] = (inspection){0};
}

RARE static void note_change(const mirror *copy, addresses area) {
    if (meet(copy->inspected, area)) forget_inspections(0);
}

/* Nobody announces writes to an array that is not held, so the pending inspection keeps a copy to compare. */
RARE static void remember_table(const lw_span *span) {
    addresses area = bounds_of(span);
    for (int n = 0; holder.inspections && n < MOST_INSPECTIONS; n++) {
        inspection *made = &holder.inspections[n];
        if (!made->pending) continue;
        if (span->rows || made->table_count == MOST_TABLES || size_of(area) > TABLE_BYTES - made->table_bytes) {
            *made = (inspection){0};
            continue;
        }
        copy_unwatched(made->contents + made->table_bytes, span->first, size_of(area));
        made->tables[made->table_count++] = area;
        made->table_bytes += (int)size_of(area);
    }
}

RARE static int has_same_tables(const inspection *made) {
    const char *before = made->contents;
    for (const addresses *area = made->tables; area < made->tables + made->table_count; before += size_of(*area++))
        if (held_bytes(*area, 1) || !can_read_all(*area, (addresses){0, 0}) ||
            next_difference((const char *)area->first, before, 0, size_of(*area)) < size_of(*area))
            return 0;
    return 1;
}

RARE static void keep_inspections(void) {
    for (int n = 0; holder.inspections && n < MOST_INSPECTIONS; n++) {
        inspection *made = &holder.inspections[n];
        if (made->pending) memcpy(made->words + made->keys, made->pending, (size_t)made->count * sizeof(long));
        made->pending = NULL;
    }
}

/* ---- Bringing back and dropping ---- */

RARE static void hold_mirror(mirror *copy) {
    copy->next = holder.mirrors;
    copy->is_streamed = holder.is_streaming;
    holder.mirrors = copy;
    holder.device = running.device;
    holder.mirror_count++;
    ADD(lw_held, 1);
}

RARE static void await_departure(departure *awaited) {
    if (!awaited->is_over) awaited->is_over = ASK(await, awaited->event);
}

/* A mirror that was leaving a stream stays after all. What was on its way down is stored. */
RARE static void call_back(mirror *copy) {
    if (!copy->departure) return;
    if (has_writes(&copy->writes)) {
        await_departure(copy->departure);
        if (!copy->departure->is_over) stop_for_lost_results();
        long started = nanoseconds();
        if (copy->landing) move_in_parallel(unstage_own_boxes, copy, hull_of_writes(&copy->writes), copy->landing);
        long elapsed = nanoseconds() - started;
        ADD(copy->writer->copy_nanoseconds, elapsed);
        if (!running.offer) ADD(copy->writer->nanoseconds, elapsed);
        forget_writes(copy);
    }
    copy->departure->mirrors--;
    copy->departure = NULL;
}

/* Afterwards no copy from or to the program's memory is under way for it. */
RARE static void settle(mirror *copy) {
    if (!copy->departure && !copy->arriving) return;
    enter_device(holder.device);
    call_back(copy);
    await_arrival(copy);
    leave_device();
}

RARE static void discard_held(mirror **link) {
    call_back(*link);
    note_change(*link, (*link)->area);
    free_mirror(link);
    holder.mirror_count--;
    ADD(lw_held, -1);
}

/* Makes `area` current on the host. The trace charges the kernel that wrote it. */
RARE static void bring_back(mirror *copy, addresses area) {
    if (!meet(area, hull_of_writes(&copy->writes))) return;
    if (copy->departure) {
        settle(copy);
        return;
    }
    enter_device(holder.device);
    tally *usual = running.tally;
    long started = nanoseconds();
    running.tally = copy->writer;
    upload_touches(copy);
    if (covers(area, hull_of_writes(&copy->writes))) {
        prepare_pages(copy);
        fetch_writes(copy, area);
        forget_writes(copy);
    } else {
        fetch_part(copy, area);
    }
    if (running.failure) stop_for_lost_results();
    if (usual == &running.device->untraced) ADD(running.tally->nanoseconds, nanoseconds() - started);
    running.tally = usual;
    leave_device();
}

RARE static void release_held(mirror **link) {
    enter_device(holder.device);
    bring_back(*link, (*link)->area);
    discard_held(link);
    leave_device();
}

/* Keeps only `kept` of it, which is not empty. */
RARE static void trim_held(mirror *copy, addresses kept) {
    if (covers(kept, copy->area)) return;
    await_arrival(copy);
    if (!covers(kept, hull_of_writes(&copy->writes))) bring_back(copy, copy->area);
    note_change(copy, copy->area);
    for (int n = 0; n < copy->touch_count; n++) copy->touches[n].area = common_part(kept, copy->touches[n].area);
    copy->inspected = (addresses){0, 0};
    copy->at = place_of(copy, kept.first);
    copy->area = kept;
}

RARE static void bring_all_back(void) {
    KEEP_ERRNO;
    for (mirror *copy = holder.mirrors; copy; copy = copy->next) bring_back(copy, copy->area);
}

RARE static void release_all_held(void) {
    KEEP_ERRNO;
    if (!holder.mirrors) return;
    enter_device(holder.device);
    while (holder.mirrors) release_held(&holder.mirrors);
    if (holder.visits == 1) tidy_pool();
    leave_device();
}

/* ---- The host's uses: a few bytes travel by themselves, and many take the whole mirror along ---- */

/* Returns 0 if the mirror has gone. */
RARE static int touch_held(mirror **link, addresses area, int may_write) {
    KEEP_ERRNO;
    mirror *copy = *link;
    touch *same = NULL;
    if (may_write) note_change(copy, area), settle(copy);
    for (touch *old = copy->touches; old < copy->touches + copy->touch_count; old++)
        if (covers(old->area, area)) {
            if (old->may_write || !may_write) return 1;
            if (covers(area, old->area)) same = old;
        }
    if (same) return same->may_write = 1;
    if (!may_write && !meet(area, hull_of_writes(&copy->writes))) return 1;
    if (copy->touch_count < MOST_TOUCHES && size_of(area) <= lw_min(LARGEST_TOUCH, size_of(copy->area) / 2)) {
        bring_back(copy, area);
        copy->touches[copy->touch_count++] = (touch){area, may_write};
        return 1;
    }
    if (may_write) release_held(link);
    else bring_back(copy, copy->area);
    return !may_write;
}

static void announce_use(addresses area, int may_write) {
    for (mirror **link = &holder.mirrors; *link;)
        if (!meet(area, (*link)->area) || touch_held(link, common_part(area, (*link)->area), may_write))
            link = &(*link)->next;
}

/* Rows are never held, and are gathered from the program's memory. */
RARE static void announce_rows(const lw_span *span) {
    for (mirror **link = &holder.mirrors; *link;) {
        lw_span held = {.first = (const char *)(*link)->area.first, .end = (const char *)(*link)->area.end};
        int is_met = lw_overlap(span, &held);
        if (is_met) bring_back(*link, (*link)->area);
        if (is_met && span->written) release_held(link);
        else link = &(*link)->next;
    }
}
