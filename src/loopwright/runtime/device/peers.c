/* Passing bytes from one part's device to another's. A thread visits one device at a time, so none waits in a circle.
 *
 *     the owner's queue      | kernel | offered |                     | goes on
 *     the receiver's queue                      | copy | received |
 */

#define MOST_PEER_COPIES 16 /* more ranges than this are quicker in a packet */
#define KERNELS_BOXES 2     /* are left free for them */

/* Null unless one mirror has it all, and the host has had no part in that since its last kernel. */
RARE static mirror *quiet_mirror(const holdings *of, addresses area) {
    mirror *copy = of->mirrors;
    while (copy && !covers(copy->area, area)) copy = copy->next;
    return copy && !copy->touch_count && !copy->departure ? copy : NULL;
}

RARE static mirror *receiving_mirror(const device *other, addresses area) {
    device *on = holder.device;
    if (on == other || on->target != other->target || !on->does->reaches) return NULL;
    enter_device(on);
    signed char *peer = &on->peers[other->number];
    if (!*peer && !running.failure) *peer = on->does->reaches(other) ? 1 : -1;
    mirror *copy = *peer > 0 ? quiet_mirror(&holder, area) : NULL;
    if (copy && copy->writes.box_count >= MOST_BOXES - KERNELS_BOXES) copy = NULL;
    leave_device();
    return copy;
}

/* Where the bytes are on the owner's device, if its kernels surely wrote them all. */
RARE static const char *offer_bytes(const holdings *owner, addresses area) {
    enter_device(owner->device);
    const mirror *copy = quiet_mirror(owner, area);
    int is_offered = copy && is_in_one_run(&copy->writes, area) && !first_inside(&copy->disowned, area).end &&
                     ASK(mark, MAIN_QUEUE, &owner->device->offered, 0);
    leave_device();
    return is_offered ? place_of(copy, area.first) : NULL;
}

RARE static int receive_bytes(mirror *copy, addresses area, const device *other, const char *from) {
    enter_device(holder.device);
    int is_copied = ASK(follow, MAIN_QUEUE, other->offered) &&
                    ASK(copy_from, other, place_of(copy, area.first), from, size_of(area)) &&
                    ASK(mark, MAIN_QUEUE, &running.device->received, 0);
    if (is_copied) {
        note_change(copy, area);
        add_box(&copy->writes, (box){.hull = area, .run = size_of(area)});
        remove_range(&copy->outdated, area);
        remove_range(&copy->disowned, area);
    }
    leave_device();
    return is_copied;
}

RARE static int passes_directly(const holdings *owner, addresses area) {
    mirror *copy = size_of(area) && holder.mirrors && owner->mirrors ? receiving_mirror(owner->device, area) : NULL;
    const char *from = copy ? offer_bytes(owner, area) : NULL;
    if (!from || !receive_bytes(copy, area, owner->device, from)) return 0;
    enter_device(owner->device);
    (void)ASK(follow, MAIN_QUEUE, holder.device->received);
    leave_device();
    return 1;
}

RARE static void pass_through_host(const holdings *owner, const addresses *ranges, long count) {
    publish_for(owner, ranges, count);
    outdate_all(ranges, count);
}

FOR_PARTS const holdings *own_holdings(void) { return &holder; }

RARE FOR_PARTS long pass_from(const holdings *owner, const addresses *ranges, long count) {
    KEEP_ERRNO;
    addresses left[MOST_PEER_COPIES];
    long direct = 0, left_count = 0;
    if (count > MOST_PEER_COPIES) return pass_through_host(owner, ranges, count), 0;
    for (long n = 0; n < count; n++)
        if (passes_directly(owner, ranges[n])) direct += size_of(ranges[n]);
        else left[left_count++] = ranges[n];
    if (left_count) pass_through_host(owner, left, left_count);
    return direct;
}
