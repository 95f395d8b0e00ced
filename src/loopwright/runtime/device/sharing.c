/* Mirrors of memory that other parts use too: publishing and outdating exact ranges, and catching up before a kernel.
 *
 * Boxes stay as kernels wrote them, and a mirror's `disowned` bytes are the exceptions. Compared bytes need none: those
 * that are `outdated` are passed over, and the pristine copy follows whatever travels.
 */

/* So that no unit is partly inside `area`. */
RARE static void compare_finely(mirror *copy, addresses area) {
    uintptr_t all = (uintptr_t)copy->writes.unit | area.first | area.end;
    if (copy->writes.compared.end) copy->writes.unit = (int)(all & -all);
}

RARE static int meets_a_box(const writes *done, addresses area, const box *except) {
    for (const box *filled = done->boxes; filled < done->boxes + done->box_count; filled++)
        if (meet(filled->hull, area) && !(except && !memcmp(filled, except, sizeof *filled))) return 1;
    return 0;
}

/* The host has all that it needs of `area`. */
RARE static void disown(mirror *copy, addresses area) {
    writes *done = &copy->writes;
    if (done->compared.end && covers(area, done->compared)) done->compared = (addresses){0, 0};
    if (!meets_a_box(done, area, NULL)) return;
    add_range(&copy->disowned, area);
    for (int n = done->box_count; n--;)
        if (!first_outside(&copy->disowned, done->boxes[n].hull).end) done->boxes[n] = done->boxes[--done->box_count];
    if (!done->box_count) copy->disowned = emptied(copy->disowned);
}

/* ---- Between kernels ---- */

RARE static void choose_unsaved(mirror *copy, addresses area) {
    range_set *chosen = &running.device->travelling;
    addresses compared = common_part(area, copy->writes.compared);
    compare_finely(copy, area);
    if (compared.end && first_outside(&copy->outdated, compared).end) add_range(chosen, compared);
    for (int n = 0; n < copy->writes.box_count; n++) {
        addresses boxed = common_part(area, copy->writes.boxes[n].hull);
        FOR_EACH_OUTSIDE(own, &copy->disowned, boxed) add_range(chosen, own);
    }
}

/* In a visit to its device. The trace charges the kernel that wrote it. */
RARE static void publish_from(mirror *copy, const addresses *ranges, long count) {
    call_back(copy);
    for (long n = 0; n < count; n++)
        if (meet(ranges[n], copy->area)) choose_unsaved(copy, common_part(ranges[n], copy->area));
    if (!running.device->travelling.count) return;
    running.tally = copy->writer;
    upload_touches(copy);
    move_travelling(copy, 0);
    if (running.failure) stop_for_lost_results();
    for (long n = 0; n < count; n++) disown(copy, common_part(ranges[n], copy->area));
}

RARE static void outdate_in(mirror *copy, addresses area) {
    note_change(copy, area);
    compare_finely(copy, area);
    disown(copy, area);
    add_range(&copy->outdated, area);
}

RARE static void publish_for(const holdings *owner, const addresses *ranges, long count) {
    KEEP_ERRNO;
    if (!owner->mirrors) return;
    enter_device(owner->device);
    for (mirror *copy = owner->mirrors; copy; copy = copy->next)
        if (has_writes(&copy->writes)) publish_from(copy, ranges, count);
    leave_device();
}

RARE FOR_PARTS void publish_all(const addresses *ranges, long count) { publish_for(&holder, ranges, count); }

/* The lock is against threads that are passing bytes from this hold. */
RARE FOR_PARTS void outdate_all(const addresses *ranges, long count) {
    KEEP_ERRNO;
    if (!holder.mirrors) return;
    lock(&holder.device->lock);
    for (mirror *copy = holder.mirrors; copy; copy = copy->next)
        for (long n = 0; n < count; n++)
            if (meet(ranges[n], copy->area)) outdate_in(copy, common_part(ranges[n], copy->area));
    unlock(&holder.device->lock);
}

RARE FOR_PARTS void publish(const char *first, long bytes) {
    if (bytes > 0) publish_all((addresses[]){extent_of(first, (size_t)bytes)}, 1);
}

RARE FOR_PARTS void outdate(const char *first, long bytes) {
    if (bytes > 0) outdate_all((addresses[]){extent_of(first, (size_t)bytes)}, 1);
}

/* ---- Before a kernel, whose writes are already among its mirrors' ---- */

/* Then nothing need go up for it. A box that found no room is compared instead, which needs the host's bytes. */
RARE static int is_simply_filled(const mirror *copy, const lw_array *array, box *filled) {
    return !array->reads && box_of(array, filled) && !filled->axes && is_in_one_run(&copy->writes, filled->hull);
}

RARE static void upload_outdated(mirror *copy, addresses area) {
    add_ranges(&running.device->travelling, &copy->outdated, area);
    move_travelling(copy, 1);
    remove_range(&copy->outdated, area);
}

/* The gaps between its runs can stay out of the set unless another box has them. */
RARE static void own_again(mirror *copy, const box *filled) {
    if (!filled->axes || !meets_a_box(&copy->writes, filled->hull, filled)) {
        remove_range(&copy->disowned, filled->hull);
        return;
    }
    FOR_EACH_INSIDE(part, &copy->disowned, filled->hull)
        remove_runs(&copy->disowned, filled, filled->axes, filled->hull.first, part);
}

RARE static void catch_up_with_others(void) {
    const mirror *shared = holder.mirrors;
    while (shared && !shared->outdated.count && !shared->disowned.count) shared = shared->next;
    if (!shared) return;
    const lw_array *end = running.arrays + running.count;
    box filled;
    for (const lw_array *array = running.arrays; array < end; array++) {
        mirror *copy = is_plain_array(array) ? mirror_of(array) : NULL;
        if (copy && !is_simply_filled(copy, array, &filled)) upload_outdated(copy, bounds_of(&array->span));
    }
    for (const lw_array *array = running.arrays; array < end; array++) {
        if (!is_plain_array(array) || !box_of(array, &filled)) continue;
        remove_range(&mirror_of(array)->outdated, filled.hull);
        own_again(mirror_of(array), &filled);
    }
}
