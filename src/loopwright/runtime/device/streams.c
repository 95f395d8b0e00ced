/* Streams: holds around a loop over frames, in which copies run beside the kernels and old frames leave the device.
 *
 *     up queue      | frame 3 | frame 4 |          into buffers that no queue is using; the main queue follows each
 *     main queue    | frame 2 | frame 3 |
 *     down queue    | frame 0 | frame 1 |          the mirrors that a whole frame has not used
 *
 * A mirror that is leaving stays among the held ones until the host, some frames later, waits for its departure. So
 * whoever needs it sooner still finds it, and `call_back` makes it an ordinary one again.
 */

#define FRAMES_AHEAD 3                 /* that the host may queue before it waits for the device */
#define LARGEST_LANDING (128L << 20)   /* pinned for the results of one frame */
#define CROWDED (MOST_HELD * 3 / 4)    /* mirrors, beyond which those that are leaving cannot take their time */

static int is_stale(const mirror *copy) { return copy->is_streamed && !copy->departure && !copy->used.end; }

/* Only boxes can be stored without another look at the device. */
static int can_depart(const mirror *copy) {
    return !has_writes(&copy->writes) || (!copy->writes.compared.end && !copy->touch_count);
}

RARE static long landing_bytes(const mirror *copy) {
    return comes_back_directly(copy) ? 0 : (size_of(hull_of_writes(&copy->writes)) + 63) & -64;
}

/* One that no mirror is on, with room for `bytes` if that can be had; or null. */
RARE static departure *free_departure(long bytes) {
    device *on = running.device;
    departure *found = on->departures;
    while (found->mirrors)
        if (++found == on->departures + COUNT(on->departures)) return NULL;
    if (found->bytes < bytes) {
        if (found->room) on->does->unpin(found->room, found->handle);
        found->room = on->does->pin(buffer_size(bytes), &found->handle);
        found->bytes = found->room ? buffer_size(bytes) : 0;
    }
    found->is_over = 0;
    return found;
}

RARE static void start_download(mirror *copy) {
    addresses hull = hull_of_writes(&copy->writes);
    running.tally = copy->writer;
    if (!copy->landing) download_boxes(DOWN_QUEUE, copy, hull);
    else if (ASK(download, DOWN_QUEUE, copy->landing, place_of(copy, hull.first), size_of(hull)))
        count_download(size_of(hull));
    running.tally = &running.device->untraced;
}

/* Those that cannot go with the others come back at once. */
RARE static void retire_stale_mirrors(void) {
    long wanted = 0, taken = 0, count = 0;
    for (const mirror *copy = holder.mirrors; copy; copy = copy->next)
        if (is_stale(copy) && can_depart(copy)) wanted += landing_bytes(copy), count++;
    departure *next = count ? free_departure(lw_min(wanted, LARGEST_LANDING)) : NULL;
    void **computed = &running.device->computed;
    if (next && !(ASK(mark, MAIN_QUEUE, computed, 0) && ASK(follow, DOWN_QUEUE, *computed))) next = NULL;
    for (mirror *copy = holder.mirrors; next && copy; copy = copy->next) {
        if (!is_stale(copy) || !can_depart(copy)) continue;
        long bytes = landing_bytes(copy);
        if (taken + bytes > next->bytes) continue;
        copy->departure = next;
        copy->frames_left = FRAMES_AHEAD;
        copy->landing = bytes ? next->room + taken : NULL;
        next->mirrors++;
        taken += bytes;
        if (has_writes(&copy->writes)) start_download(copy);
    }
    if (next) (void)ASK(mark, DOWN_QUEUE, &next->event, 0);
    for (mirror **link = &holder.mirrors; *link;)
        if (is_stale(*link)) release_held(link);
        else link = &(*link)->next;
}

/* Every queue is done with a mirror whose departure is over. */
RARE static void drop_departed_mirrors(void) {
    int is_crowded = holder.mirror_count > CROWDED;
    for (mirror **link = &holder.mirrors, *copy; (copy = *link);) {
        if (!copy->departure || (copy->frames_left-- > 0 && !is_crowded)) {
            link = &copy->next;
            continue;
        }
        char *buffer = copy->buffer;
        await_departure(copy->departure);
        copy->arriving = 0;
        discard_held(link);
        buffer_of(buffer)->is_idle = 1;
    }
}

PUBLIC RARE void lw_next_frame(void) {
    KEEP_ERRNO;
    if (!holder.is_streaming || !holder.mirrors) return;
    holder.frames++;
    enter_device(holder.device);
    retire_stale_mirrors();
    drop_departed_mirrors();
    for (mirror *copy = holder.mirrors; copy; copy = copy->next) copy->used = (addresses){0, 0};
    leave_device();
}
