/* Spans whose rows are reached through a table of pointers, and the test for overlap that knows about them.
 *
 * Rows mostly lie in the order of their table, or the reverse. Those are compared in one pass, with no memory.
 */

typedef struct { uintptr_t first, end; } addresses;

enum { ASCENDING = 1, DESCENDING = 2 }; /* lw_rows.order: each row ends before its neighbour starts */

static int meet(addresses a, addresses b) {
    return (a.first > b.first ? a.first : b.first) < (a.end < b.end ? a.end : b.end);
}

static addresses bounds_of(const lw_span *span) { return (addresses){(uintptr_t)span->first, (uintptr_t)span->end}; }

static long row_count(const lw_span *span) {
    return span->rows && span->first != span->end ? span->rows->rows.high - span->rows->rows.low + 1 : 0;
}

/* The bytes of the n-th row that the kernel may touch. lw_span_of_rows has ruled out overflow in the columns. */
static inline addresses row_of(const lw_span *span, long n) {
    const lw_rows *of = span->rows;
    long row = of->rows.low + n;
    long low = lw_max(of->columns.low, lw_max(of->differences.low + row, of->sums.low - row));
    long high = lw_min(of->columns.high, lw_min(of->differences.high + row, of->sums.high - row));
    uintptr_t start = low <= high ? (uintptr_t)((void *const *)of->table)[row * of->step] : 0;
    if (!start) return (addresses){0, 0};
    return (addresses){start + (uintptr_t)(low * span->size), start + (uintptr_t)((high + 1) * span->size)};
}

/* The system reads the mask before it rejects the request, so it reports a bad address without a signal. */
RARE static int is_readable(addresses area) {
    KEEP_ERRNO;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (uintptr_t at = area.first & -page; at < area.end; at += page)
        if (!at || syscall(SYS_rt_sigprocmask, -1, at, NULL, 8) == 0 || errno != EINVAL) return 0;
    return 1;
}

#define FARTHEST (1L << 48) /* no object has this many elements */

static lw_range clamped(lw_range a) {
    return (lw_range){lw_min(lw_max(a.low, -4 * FARTHEST), 4 * FARTHEST),
                      lw_min(lw_max(a.high, -4 * FARTHEST), 4 * FARTHEST)};
}

static int can_walk(const lw_rows *of) {
    lw_range entries = lw_product(of->rows, (lw_range){of->step, of->step});
    if (!lw_within(of->columns, -FARTHEST, FARTHEST) || !lw_within(entries, -FARTHEST, FARTHEST)) return 0;
    lw_span table = lw_span_of(NULL, of->table, entries, sizeof(void *), LW_INTEGER, 0);
    return of->certain || is_readable(bounds_of(&table));
}

#define ROW_WORK 64.0 /* for a kernel to win back what the guard spends on one row */

PUBLIC int lw_repays_rows(double work, lw_range rows) {
    return process.forcing || work >= ROW_WORK * ((double)rows.high - (double)rows.low);
}

PUBLIC lw_span lw_span_of_rows(const char *name, lw_rows *rows, int size, lw_kind kind, int written) {
    lw_span span = {name, NULL, NULL, written, kind, size, rows};
    lw_span all_memory = {name, NULL, (const char *)UINTPTR_MAX, written, kind, size, NULL};
    rows->order = ASCENDING | DESCENDING;
    if (is_empty(rows->rows) || is_empty(rows->columns)) return span;
    if (!can_walk(rows)) return all_memory;
    rows->differences = clamped(rows->differences);
    rows->sums = clamped(rows->sums);
    addresses hull = {UINTPTR_MAX, 0};
    int order = rows->order;
    for (long n = 0; n <= rows->rows.high - rows->rows.low; n++) {
        addresses row = row_of(&span, n);
        if (row.first > row.end) return all_memory;
        if (row.first == row.end) continue;
        order &= (row.first >= hull.end ? ASCENDING : 0) | (row.end <= hull.first ? DESCENDING : 0);
        if (row.first < hull.first) hull.first = row.first;
        if (row.end > hull.end) hull.end = row.end;
    }
    rows->order = order;
    if (hull.end) span.first = (const char *)hull.first, span.end = (const char *)hull.end;
    return span;
}

/* ---- Rows by ascending address ---- */

typedef struct {
    const lw_span *span;
    const addresses *sorted; /* null where the table is in order */
    long next, count;
} row_walk;

static long end_of_run(const addresses *rows, long i, long count) {
    while (i < count && ++i < count && rows[i - 1].first <= rows[i].first) {}
    return i;
}

/* Merges the runs that are already in order, and returns whichever half holds the result. */
static addresses *sorted_rows(addresses *from, addresses *to, long count) {
    while (end_of_run(from, 0, count) < count) {
        for (long out = 0; out < count;) {
            long i = out, middle = end_of_run(from, i, count), j = middle, end = end_of_run(from, j, count);
            while (out < end) to[out++] = from[j == end || (i < middle && from[i].first <= from[j].first) ? i++ : j++];
        }
        addresses *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static long sorting_room(const lw_span *span) { return span->rows->order ? 0 : 2 * row_count(span); }

static row_walk walk_of(const lw_span *span, addresses *room) {
    long count = row_count(span), kept = 0;
    if (span->rows->order) return (row_walk){span, NULL, 0, count};
    for (long n = 0; n < count; n++) {
        room[kept] = row_of(span, n);
        kept += room[kept].first != room[kept].end;
    }
    return (row_walk){span, sorted_rows(room, room + count, kept), 0, kept};
}

/* Its `end` is 0 after the last. */
static inline addresses next_row(row_walk *walk) {
    while (walk->next < walk->count) {
        long n = walk->next++;
        if (walk->sorted) return walk->sorted[n];
        addresses row = row_of(walk->span, walk->span->rows->order & ASCENDING ? n : walk->count - 1 - n);
        if (row.end) return row;
    }
    return (addresses){0, 0};
}

/* ---- Tests. Where there is no memory to sort in, they assume the worst. ---- */

static int tables_meet(const lw_span *a, const lw_span *b) {
    long room = sorting_room(a) + sorting_room(b);
    addresses *memory = room ? borrow_memory(FOR_COPIES, room * (long)sizeof *memory) : NULL;
    if (room && !memory) return 1;
    row_walk first = walk_of(a, memory), second = walk_of(b, memory ? memory + sorting_room(a) : NULL);
    addresses x = next_row(&first), y = next_row(&second);
    while (x.end && y.end && !meet(x, y)) {
        if (x.end <= y.first) x = next_row(&first);
        else y = next_row(&second);
    }
    return_memory(FOR_COPIES, memory);
    return x.end && y.end;
}

PUBLIC int lw_overlap(const lw_span *a, const lw_span *b) {
    if (!meet(bounds_of(a), bounds_of(b))) return 0;
    if (a->rows && b->rows) return tables_meet(a, b);
    if (!a->rows && !b->rows) return 1;
    const lw_span *table = a->rows ? a : b;
    addresses other = bounds_of(a->rows ? b : a);
    for (long n = 0, count = row_count(table); n < count; n++)
        if (meet(row_of(table, n), other)) return 1;
    return 0;
}

PUBLIC int lw_distinct_rows(const lw_span *span) {
    if (!span->rows) return 0;
    if (span->rows->order) return 1;
    addresses *memory = borrow_memory(FOR_COPIES, sorting_room(span) * (long)sizeof *memory);
    if (!memory) return 0;
    row_walk walk = walk_of(span, memory);
    long n = 1;
    while (n < walk.count && walk.sorted[n - 1].end <= walk.sorted[n].first) n++;
    return_memory(FOR_COPIES, memory);
    return n >= walk.count;
}
