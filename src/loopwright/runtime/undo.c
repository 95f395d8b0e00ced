/* Lets a kernel that ran past an early exit take back what it wrote, so that the original loops can find the exit. */

/* Copies the written spans to `copy`, or back. Returns their size, which is all that it does if `copy` is null. */
static long copy_written(const lw_span *spans, int count, char *copy, int back) {
    long done = 0;
    for (const lw_span *span = spans; span < spans + count; span++)
        for (long n = 0; span->written && n < (span->rows ? row_count(span) : 1); n++) {
            addresses part = span->rows ? row_of(span, n) : bounds_of(span);
            if (part.end <= part.first) continue;
            if (part.end - part.first > (uintptr_t)(LONG_MAX / 2 - done)) return -1;
            long bytes = (long)(part.end - part.first);
            char *live = (char *)part.first;
            if (copy && !back) memcpy(copy + done, live, (size_t)bytes);
            for (long i = 0; copy && back && i < bytes; i++) /* what lies between the elements is not ours to write */
                if (live[i] != copy[done + i]) live[i] = copy[done + i];
            done += bytes;
        }
    return done;
}

PUBLIC long lw_saved_size(const lw_span *spans, int count) {
    long bytes = copy_written(spans, count, NULL, 0);
    return bytes < 0 ? LW_HIGHEST : bytes;
}

PUBLIC void lw_save(const lw_span *spans, int count, char *copy) { copy_written(spans, count, copy, 0); }

PUBLIC int lw_give_way(lw_call *call, const lw_span *spans, int count, char *copy, const char *reason) {
    KEEP_ERRNO;
    copy_written(spans, count, copy, 1);
    cancel_call(call);
    return lw_refuse(call->site, reason);
}
