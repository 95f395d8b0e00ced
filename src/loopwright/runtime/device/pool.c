/* Memory on the device. Allocating is slow, so buffers are kept; the main queue can reuse them at once. */

#define SPARE_DEVICE_PART 4 /* of its memory, at most: others may need the rest */

/* Sixteen sizes to each doubling, so that an array that grows a little finds its last buffer. */
static long buffer_size(long bytes) {
    long step = lw_max(4 * DEVICE_ALIGNMENT, (1L << (63 - __builtin_clzl((unsigned long)bytes | 1))) / 16);
    return (lw_max(bytes, 1) + step - 1) & -step;
}

RARE static void drop_spare_buffers(void) {
    device *on = running.device;
    if (!on->pool.spare_bytes || !await_device()) return;
    for (int n = on->pool.count; n--;) {
        if (on->pool.buffers[n].use != SPARE) continue;
        on->does->release(on->pool.buffers[n].at);
        on->pool.buffers[n] = on->pool.buffers[--on->pool.count];
    }
    on->pool.bytes -= on->pool.spare_bytes;
    on->pool.spare_bytes = 0;
}

RARE static device_buffer *new_buffer(long bytes) {
    device *on = running.device;
    int fits = on->pool.count < MOST_BUFFERS && bytes <= lw_min(on->largest_buffer, on->memory - on->pool.bytes);
    char *at = fits ? on->does->allocate(bytes) : NULL;
    if (!at) return NULL;
    on->pool.bytes += bytes;
    on->pool.buffers[on->pool.count] = (device_buffer){at, bytes, TAKEN, 1};
    return &on->pool.buffers[on->pool.count++];
}

/* Only a stream's uploads gain from an idle buffer, so other uses leave those to them. */
RARE static char *take_buffer(long bytes, int is_borrowed, int wants_idle) {
    device *on = running.device;
    if (running.failure || bytes < 0 || bytes > on->largest_buffer) return NULL;
    long size = buffer_size(bytes);
    device_buffer *best = NULL;
    for (device_buffer *next = on->pool.buffers; next < on->pool.buffers + on->pool.count; next++) {
        if (next->use != SPARE || next->bytes < bytes || next->bytes >= size + size / 4) continue;
        int is_other_kind = best && holder.is_streaming && next->is_idle != best->is_idle;
        if (!best || (is_other_kind ? next->is_idle == wants_idle : next->bytes < best->bytes)) best = next;
    }
    if (best) on->pool.spare_bytes -= best->bytes;
    if (!best && !(best = new_buffer(size))) {
        drop_spare_buffers();
        if (!(best = new_buffer(lw_max(bytes, 1)))) return NULL;
    }
    best->use = is_borrowed ? BORROWED : TAKEN;
    return best->at;
}

RARE FOR_ROUTINES char *borrow_device_memory(long bytes) { return take_buffer(bytes, 1, 0); }

RARE static void spare_buffer(device_buffer *buffer) {
    buffer->use = SPARE;
    buffer->is_idle = 0;
    running.device->pool.spare_bytes += buffer->bytes;
}

RARE static device_buffer *buffer_of(const char *at) {
    for (int n = 0; at && n < running.device->pool.count; n++)
        if (running.device->pool.buffers[n].at == at) return &running.device->pool.buffers[n];
    return NULL;
}

RARE FOR_ROUTINES void return_device_memory(char *at) {
    device_buffer *buffer = buffer_of(at);
    if (buffer) spare_buffer(buffer);
}

/* At the end of a kernel or a hold. */
RARE static void tidy_pool(void) {
    device *on = running.device;
    for (int n = 0; n < on->pool.count; n++)
        if (on->pool.buffers[n].use == BORROWED) spare_buffer(&on->pool.buffers[n]);
    if (on->pool.spare_bytes > on->memory / SPARE_DEVICE_PART) drop_spare_buffers();
}
