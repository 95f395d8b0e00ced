/* Giving a kernel's arrays their mirrors. All that can be refused comes first, and changes nothing; then the copies. */

#define WIDEST_ELEMENT 16 /* a copy keeps its address modulo this, and otherwise starts where the device is fastest */

#define LARGEST_ON_TRAY 4096

static const char unreadable[] = "the bounds of an array reach into memory that cannot be read";

/* ---- The plan ---- */

/* Readies the held mirrors that the arrays meet. One that a stream's window has slid past keeps only what this frame
 * uses, or else it would be joined with every frame in turn. */
RARE static void ready_held(void) {
    for (mirror *copy = holder.mirrors; copy; copy = copy->next) {
        addresses met = {0, 0};
        int is_outgrown = 0;
        for (const lw_array *array = running.arrays; array < running.arrays + running.count; array++) {
            addresses area = bounds_of(&array->span);
            if (!is_plain_array(array) || !meet(copy->area, area)) continue;
            met = joined(met, common_part(copy->area, area));
            is_outgrown |= !covers(copy->area, area);
        }
        if (met.end) call_back(copy);
        if (is_outgrown && holder.is_streaming && copy->is_streamed) trim_held(copy, joined(met, copy->used));
    }
}

/* Grows `area` until every array and every held mirror is inside it or apart from it. */
RARE static addresses closed_area(addresses area) {
    for (long size = 0; size != size_of(area);) {
        size = size_of(area);
        for (const lw_array *array = running.arrays; array < running.arrays + running.count; array++)
            if (is_plain_array(array) && meet(area, bounds_of(&array->span)))
                area = joined(area, bounds_of(&array->span));
        for (const mirror *copy = holder.mirrors; copy; copy = copy->next)
            if (meet(area, copy->area)) area = joined(area, copy->area);
    }
    return area;
}

/* A mirror that replaces held ones takes over what was written in them. */
RARE static void plan_takeover(mirror *made) {
    for (mirror *old = holder.mirrors; old; old = old->next) {
        if (!meet(made->area, old->area)) continue;
        if (made->plan.writes.box_count + old->writes.box_count > MOST_BOXES) bring_back(old, old->area);
        for (int n = 0; n < old->writes.box_count; n++) add_box(&made->plan.writes, old->writes.boxes[n]);
        add_compared(&made->plan.writes, old->writes.compared, old->writes.unit);
        made->plan.is_kept = 1;
    }
}

/* Adds the kernel's writes, and finds what must go up. A stretch that it will fill before it reads need not. */
RARE static void plan_uses(mirror *copy) {
    addresses needed = {0, 0}, skipped = {0, 0};
    for (const lw_array *array = running.arrays; array < running.arrays + running.count; array++) {
        box filled;
        if (!is_plain_array(array) || !covers(copy->area, bounds_of(&array->span))) continue;
        add_writes_of(&copy->plan.writes, array);
        copy->plan.is_written |= array->span.written;
        if (array->reads) needed = joined(needed, bounds_of(&array->span));
        else if (box_of(array, &filled) && !filled.axes) skipped = filled.hull;
    }
    needed = joined(needed, copy->plan.writes.compared);
    copy->plan.wanted = copy->plan.is_kept ? copy->area : needed;
    copy->plan.skipped = meet(skipped, needed) ? (addresses){0, 0} : skipped;
}

RARE static int acquire_buffers(mirror *copy) {
    long skew = copy->buffer ? copy->at - copy->buffer : (long)(copy->area.first % WIDEST_ELEMENT);
    long bytes = skew + size_of(copy->area);
    int is_small = !copy->plan.is_kept && !copy->rows && size_of(copy->area) <= LARGEST_ON_TRAY;
    if (is_small && running.tray_used + bytes <= TRAY_BYTES) {
        copy->at = running.device->tray + running.tray_used + skew;
        copy->before = running.device->tray_before + running.tray_used + skew;
        running.tray_used += (bytes + DEVICE_ALIGNMENT - 1) & -DEVICE_ALIGNMENT;
        return 1;
    }
    if (!copy->buffer && !(copy->buffer = take_buffer(bytes, 0, !covers(copy->plan.skipped, copy->area)))) return 0;
    copy->at = copy->buffer + skew;
    return copy->pristine || !copy->plan.writes.compared.end || (copy->pristine = take_buffer(bytes, 0, 0));
}

RARE static mirror *add_mirror(addresses area) {
    mirror *made = new_mirror(area);
    if (made) made->next = running.mirrors, running.mirrors = made;
    return made;
}

RARE static mirror *plan_rows(const lw_array *array) {
    const lw_span *span = &array->span;
    long width = lw_times(span->rows->columns.high - span->rows->columns.low + 1, span->size);
    long step = width < 8 * DEVICE_ALIGNMENT || DEVICE_ALIGNMENT % span->size ? span->size : DEVICE_ALIGNMENT;
    long pitch = (width + step - 1) / step * step, bytes = lw_min(lw_times(pitch, row_count(span)), LONG_MAX / 2);
    mirror *made = add_mirror((addresses){ROWS_ORIGIN, ROWS_ORIGIN + (uintptr_t)bytes});
    if (!made) return NULL;
    made->rows = span;
    made->pitch = pitch;
    made->plan.wanted = made->area;
    if ((made->plan.is_written = span->written)) add_compared(&made->plan.writes, made->area, unit_of(span));
    return made;
}

RARE static mirror *plan_plain(const lw_array *array, int may_keep) {
    addresses area = closed_area(bounds_of(&array->span));
    mirror *copy = holder.mirrors;
    while (copy && !covers(copy->area, area)) copy = copy->next;
    if (copy) {
        copy->plan.writes = copy->writes;
    } else if ((copy = add_mirror(area))) {
        copy->plan.is_kept = may_keep && may_be_held(area);
        plan_takeover(copy);
    }
    if (copy) plan_uses(copy);
    return copy;
}

/* The first bytes from `from` on that a new mirror needs from the host. */
RARE static addresses next_gap(const mirror *made, uintptr_t from) {
    addresses gap = {from, made->plan.wanted.end}, hole = made->plan.skipped;
    for (const mirror *old = made->rows ? NULL : holder.mirrors;; hole = old->area, old = old->next) {
        if (hole.first <= from && from < hole.end) return next_gap(made, hole.end);
        if (hole.first > from && hole.first < gap.end) gap.end = hole.first;
        if (!old) return from < gap.end ? gap : (addresses){0, 0};
    }
}

#define FOR_EACH_GAP(gap, made) \
    for (addresses gap = {0, (made)->plan.wanted.first}; (gap = next_gap(made, gap.end)).end;)

/* Rows that lie close together are tested together, with the bytes between them. */
RARE static int can_read_rows(const lw_span *span) {
    addresses near = {0, 0}, written = span->written ? bounds_of(span) : near;
    for (long n = 0; n < row_count(span); n++) {
        addresses row = row_of(span, n);
        if (row.end && size_of(joined(near, row)) >= size_of(near) + size_of(row) + 4096) {
            if (!can_read_all(near, written)) return 0;
            near = row;
        }
        near = joined(near, row);
    }
    return can_read_all(near, written);
}

RARE static const char *plan_mirrors(int may_keep) {
    running.tray_used = 0;
    ready_held();
    for (mirror *copy = holder.mirrors; copy; copy = copy->next) copy->plan.is_used = copy->plan.is_written = 0;
    for (const lw_array *array = running.arrays; array < running.arrays + running.count; array++) {
        mirror *copy = mirror_of(array);
        if (array->span.first == array->span.end || (copy && copy->plan.is_used)) continue;
        copy = array->span.rows ? plan_rows(array) : plan_plain(array, may_keep);
        if (!copy || !acquire_buffers(copy)) return no_device_memory;
        copy->plan.is_used = 1;
    }
    for (const mirror *made = running.mirrors; made; made = made->next) {
        if (made->rows && !can_read_rows(made->rows)) return unreadable;
        FOR_EACH_GAP(gap, made)
            if (!made->rows && !is_pinned(running.device, gap) && !can_read_all(gap, hull_of_writes(&made->plan.writes)))
                return unreadable;
    }
    return NULL;
}

RARE static void free_own_mirrors(void) {
    while (running.mirrors) free_mirror(&running.mirrors);
}

/* ---- The copies ---- */

RARE static void start_writes(mirror *copy) {
    addresses had = copy->writes.compared, has = copy->plan.writes.compared;
    if (!had.end) had = (addresses){has.end, has.end};
    if (!copy->before) {
        refresh_pristine(copy, (addresses){has.first, had.first});
        refresh_pristine(copy, (addresses){had.end, has.end});
    }
    copy->writes = copy->plan.writes;
    if (copy->plan.is_written) copy->writer = running.tally;
}

RARE static void take_over(mirror *made) {
    for (mirror *old = holder.mirrors; old; old = old->next) {
        if (!meet(made->area, old->area)) continue;
        upload_touches(old);
        copy_on_device(place_of(made, old->area.first), old->at, size_of(old->area));
    }
    start_writes(made);
    for (mirror **link = &holder.mirrors, *old; (old = *link);) {
        if (!meet(made->area, old->area)) {
            link = &old->next;
            continue;
        }
        addresses compared = old->writes.compared;
        if (compared.end)
            copy_on_device(pristine_of(made, compared.first), pristine_of(old, compared.first), size_of(compared));
        if (has_writes(&old->writes) && !made->plan.is_written) made->writer = old->writer;
        running.overwrites_unsaved_data |= has_writes(&old->writes) && made->plan.is_written;
        made->inspected = joined(made->inspected, old->inspected);
        made->used = joined(made->used, old->used);
        add_ranges(&made->outdated, &old->outdated, old->area);
        add_ranges(&made->disowned, &old->disowned, old->area);
        made->arriving |= old->arriving;
        old->inspected = (addresses){0, 0};
        old->arriving = 0;
        discard_held(link);
    }
}

RARE static void fill_mirrors(void) {
    int loads_tray = 0;
    for (mirror *copy = holder.mirrors; copy; copy = copy->next) {
        running.found_unsaved_data |= has_writes(&copy->writes);
        if (!copy->plan.is_used) continue;
        running.overwrites_unsaved_data |= has_writes(&copy->writes) && copy->plan.is_written;
        upload_touches(copy);
        copy->touch_count = 0;
        start_writes(copy);
    }
    for (mirror **link = &running.mirrors, *made; (made = *link);) {
        FOR_EACH_GAP(gap, made) {
            if (!made->before) upload_gap(made, gap);
            else refresh_pristine(made, gap), ADD(running.tally->bytes_to_device, size_of(gap)), loads_tray = 1;
        }
        if (made->plan.is_kept) {
            *link = made->next;
            take_over(made);
            hold_mirror(made);
        } else {
            start_writes(made);
            link = &made->next;
        }
    }
    addresses tray = extent_of(running.device->tray_before, (size_t)running.tray_used);
    if (loads_tray) send_up(MAIN_QUEUE, running.device->tray, tray, stage_plainly, NULL);
}

/* Tells the arrays where they are, and the inspections what they hang on. */
RARE static void address_arrays(void) {
    for (lw_array *array = running.arrays; array < running.arrays + running.count; array++) {
        const lw_rows *of = array->span.rows;
        mirror *copy = mirror_of(array);
        array->at = running.device->tray;
        array->pitch = 0;
        if (!copy) continue;
        if (of) array->pitch = copy->pitch / array->span.size;
        else copy->used = joined(copy->used, bounds_of(&array->span));
        array->at = of ? copy->at - (of->rows.low * copy->pitch + of->columns.low * array->span.size)
                       : place_of(copy, (uintptr_t)array->base);
        if (array->inspected && !copy->plan.is_kept) remember_table(&array->span);
        if (array->inspected) copy->inspected = joined(copy->inspected, bounds_of(&array->span));
    }
    keep_inspections();
    for (const lw_array *array = running.arrays; array < running.arrays + running.count; array++)
        if (array->span.written && is_plain_array(array)) note_change(mirror_of(array), bounds_of(&array->span));
}

/* Returns why the arrays cannot go to the device, or null; the device may have failed even so. */
RARE static const char *place_arrays(lw_array *arrays, int count, int may_keep, long scratch_bytes, char **scratch) {
    running.arrays = arrays;
    running.count = count;
    running.found_unsaved_data = running.overwrites_unsaved_data = running.has_altered_memory = 0;
    for (;;) {
        const char *objection = plan_mirrors(may_keep);
        if (!objection && scratch_bytes && !(*scratch = borrow_device_memory(scratch_bytes)))
            objection = no_device_memory;
        if (!objection) break;
        free_own_mirrors();
        if (objection != no_device_memory || !holder.mirrors) return objection;
        release_all_held();
    }
    fill_mirrors();
    catch_up_with_others();
    address_arrays();
    return NULL;
}
