/* What the device has written in some memory: boxes that it filled, and a stretch where only comparing can tell. */

#define MOST_BOXES 6

/* Runs of bytes, repeated along axes from the innermost out. Each stride steps over all that lies inside it. */
typedef struct { addresses hull; long run, axes, strides[LW_MOST_AXES], counts[LW_MOST_AXES]; } box;

typedef struct {
    box boxes[MOST_BOXES];
    int box_count;
    addresses compared;
    int unit; /* bytes that are written together, and so compared together */
} writes;

static int has_writes(const writes *done) { return done->box_count || done->compared.end; }

RARE static addresses hull_of_writes(const writes *done) {
    addresses hull = done->compared;
    for (int n = 0; n < done->box_count; n++) hull = joined(hull, done->boxes[n].hull);
    return hull;
}

/* Returns 0 if the array has no axes, or if they interleave. A box with nothing in it has an empty hull. */
RARE static int box_of(const lw_array *array, box *made) {
    if (!array->axes || array->span.rows || !array->span.written) return 0;
    long size = array->span.size, reach = size;
    uintptr_t first = (uintptr_t)array->base;
    unsigned placed = 0;
    *made = (box){.run = size};
    for (int n = 0; n < array->axes; n++) {
        const lw_axis *next = NULL;
        for (int i = 0; i < array->axes; i++)
            if (!(placed >> i & 1) && (!next || magnitude(array->filled[i].stride) < magnitude(next->stride)))
                next = &array->filled[i];
        placed |= 1u << (next - array->filled);
        if (is_empty(next->subscripts)) return 1;
        if (!next->stride) continue;
        long stride = (long)magnitude(next->stride) * size, count = next->subscripts.high - next->subscripts.low + 1;
        first += (uintptr_t)(next->stride * size * (next->stride < 0 ? next->subscripts.high : next->subscripts.low));
        if (count == 1) continue;
        if (stride < reach) return 0;
        if (!made->axes && stride == reach) made->run *= count;
        else made->strides[made->axes] = stride, made->counts[made->axes++] = count;
        reach += stride * (count - 1);
    }
    made->hull = (addresses){first, first + (uintptr_t)reach};
    return covers(bounds_of(&array->span), made->hull);
}

/* Returns 0 if there is no room. */
RARE static int add_box(writes *done, box added) {
    if (!size_of(added.hull)) return 1;
    for (int n = done->box_count; n--;) {
        box *old = &done->boxes[n];
        if (old->axes ? !memcmp(old, &added, sizeof added) : covers(old->hull, added.hull)) return 1;
    }
    for (int n = done->box_count; n-- && !added.axes;) {
        box *old = &done->boxes[n];
        int adjoins = !old->axes && old->hull.first <= added.hull.end && added.hull.first <= old->hull.end;
        if (!adjoins && !covers(added.hull, old->hull)) continue;
        added.run = size_of(added.hull = joined(added.hull, old->hull));
        *old = done->boxes[--done->box_count];
    }
    if (done->box_count == MOST_BOXES) return 0;
    done->boxes[done->box_count++] = added;
    return 1;
}

RARE static void add_compared(writes *done, addresses area, long unit) {
    if (!size_of(area)) return;
    unsigned long all = (unsigned long)unit | area.first | area.end;
    all |= done->compared.end ? (unsigned long)done->unit : 8;
    done->unit = (int)(all & -all);
    done->compared = joined(done->compared, area);
}

/* The fields of a structure of odd size may belong to different threads. */
static long unit_of(const lw_span *span) {
    return span->kind == LW_DOUBLE ? 8 : span->kind == LW_FLOAT ? 4 : 8 % span->size ? 1 : span->size;
}

/* A bound on what a kernel writes of an array that has no table. */
RARE static addresses written_part(const lw_array *array) {
    lw_span bound = lw_span_of(NULL, array->base, array->writes, array->span.size, array->span.kind, 1);
    return array->span.written ? common_part(bounds_of(&bound), bounds_of(&array->span)) : (addresses){0, 0};
}

RARE static void add_writes_of(writes *done, const lw_array *array) {
    box filled;
    if (!box_of(array, &filled)) add_compared(done, written_part(array), unit_of(&array->span));
    else if (!add_box(done, filled)) add_compared(done, filled.hull, unit_of(&array->span));
}

static void unstage_runs(const box *filled, long axes, uintptr_t first, addresses part, const char *staged) {
    if (!axes) {
        uintptr_t from = first > part.first ? first : part.first, end = first + (uintptr_t)filled->run;
        if (end > part.end) end = part.end;
        if (from < end) copy_bytes((char *)from, staged + (from - part.first), (long)(end - from));
        return;
    }
    long stride = filled->strides[axes - 1], n = part.first > first ? (long)(part.first - first) / stride : 0;
    for (; n < filled->counts[axes - 1] && first + (uintptr_t)(n * stride) < part.end; n++)
        unstage_runs(filled, axes - 1, first + (uintptr_t)(n * stride), part, staged);
}

/* Stores what lies in the boxes. */
RARE static void unstage_boxes(const void *frame, addresses part, char *staged) {
    const writes *done = frame;
    for (const box *filled = done->boxes; filled < done->boxes + done->box_count; filled++)
        unstage_runs(filled, filled->axes, filled->hull.first, part, staged);
}

/* Takes a box's bytes in `part` out of a set. */
RARE static void remove_runs(range_set *set, const box *filled, long axes, uintptr_t first, addresses part) {
    if (!axes) {
        remove_range(set, common_part(part, (addresses){first, first + (uintptr_t)filled->run}));
        return;
    }
    long stride = filled->strides[axes - 1], n = part.first > first ? (long)(part.first - first) / stride : 0;
    for (; n < filled->counts[axes - 1] && first + (uintptr_t)(n * stride) < part.end; n++)
        remove_runs(set, filled, axes - 1, first + (uintptr_t)(n * stride), part);
}

/* Whether one run of one box has all of `area`. */
RARE static int is_in_one_run(const writes *done, addresses area) {
    for (const box *filled = done->boxes; filled < done->boxes + done->box_count; filled++) {
        if (!covers(filled->hull, area)) continue;
        long offset = (long)(area.first - filled->hull.first);
        for (long n = filled->axes; n--;)
            offset -= lw_min(offset / filled->strides[n], filled->counts[n] - 1) * filled->strides[n];
        if (offset + size_of(area) <= filled->run) return 1;
    }
    return 0;
}

/* Whether every page that it spans has some of it. */
RARE static int is_on_every_page(const box *filled) {
    long reach = filled->run;
    for (int n = 0; n < filled->axes; reach += filled->strides[n] * (filled->counts[n] - 1), n++)
        if (filled->strides[n] - reach >= 4096) return 0;
    return 1;
}
