/* Copies of what a kernel may write, taken before it runs and after.
 *
 * A span may reach beyond its array, so it is first cut down to pieces that are mapped for writing and are not the
 * run-time's own.
 */

#define SPARE_PIECES 256 /* beyond one for each row */

static const char no_memory[] = "there is no memory for a copy of its results";

typedef struct { double scale, tolerance; } yardstick;

typedef struct {
    const char *name;
    int array;        /* which span it is part of; the pieces of each are together */
    int is_row;
    long row;
    yardstick yardstick;
    lw_kind kind;
    long width;       /* of a number: half a complex element */
    long size;        /* of an element */
    uintptr_t origin; /* where the span or the row starts */
    char *live, *before, *after;
    long bytes;
} piece;

typedef struct {
    piece *pieces;
    long count, room;
    char *copies;
} snapshot;

static long room_for_pieces(const lw_span *spans, int count) {
    long room = SPARE_PIECES;
    for (int i = 0; i < count; i++) room += spans[i].written ? row_count(&spans[i]) : 0;
    return room;
}

/* Adds the part of `whole` within `area` and outside the holes; returns 0 if there are too many pieces. */
RARE static int add_pieces(snapshot *shot, const piece *whole, addresses area, const addresses *holes, int count) {
    if (area.first >= area.end) return 1;
    if (count) {
        addresses below = {area.first, holes->first < area.end ? holes->first : area.end};
        addresses above = {holes->end > area.first ? holes->end : area.first, area.end};
        if (holes->first == holes->end) return add_pieces(shot, whole, area, holes + 1, count - 1);
        return add_pieces(shot, whole, below, holes + 1, count - 1) &&
               add_pieces(shot, whole, above, holes + 1, count - 1);
    }
    long width = whole->width;
    uintptr_t first = area.first + (whole->origin - area.first) % (uintptr_t)width;
    if (first + (uintptr_t)width > area.end) return 1;
    if (shot->count == shot->room) return 0;
    piece *added = &shot->pieces[shot->count++];
    *added = *whole;
    added->live = (char *)first;
    added->bytes = (long)(area.end - first) / width * width;
    return 1;
}

/* Likewise for the span at place `array`, or for each of its rows. */
RARE static int add_span(snapshot *shot, const lw_span *span, int array, addresses area, const addresses *holes,
                         int count) {
    long size = lw_max(span->size, 1);
    long width = span->kind == LW_DOUBLE ? 8 : span->kind == LW_FLOAT ? 4 : 8 % size ? 1 : size;
    piece whole = {.name = span->name ? span->name : "", .array = array, .is_row = span->rows != NULL,
                   .kind = span->kind, .width = width, .size = size};
    if (!meet(bounds_of(span), area)) return 1;
    for (long n = 0; n < (span->rows ? row_count(span) : 1); n++) {
        addresses own = span->rows ? row_of(span, n) : bounds_of(span);
        addresses part = {own.first > area.first ? own.first : area.first, own.end < area.end ? own.end : area.end};
        whole.origin = own.first;
        whole.row = span->rows ? span->rows->rows.low + n : 0;
        if (own.end - own.first > LONG_MAX || !add_pieces(shot, &whole, part, holes, count)) return 0;
    }
    return 1;
}

/* Moves past the next stretch of readable and writable memory in the text of /proc/self/maps, and returns it. */
RARE static addresses next_writable(char **text) {
    addresses found = {0, 0};
    for (char *line = *text, *end; (end = strchr(line, '\n')); *text = line = end + 1) {
        uintptr_t first = strtoul(line, &line, 16), last = strtoul(line + 1, &line, 16);
        if (found.end && first != found.end) break;
        if (strncmp(line, " rw", 3)) continue;
        if (!found.end) found.first = first;
        found.end = last;
    }
    return found;
}

/* The text of /proc/self/maps in mapped memory, or null. */
RARE static char *read_memory_map(void) {
    for (long room = 60000;; room *= 8) {
        char *text = map_memory(room);
        long length = text ? read_file("/proc/self/maps", text, room) : 0;
        if (length > 0 && length < room - 1) return text;
        unmap_memory(text);
        if (!length) return NULL;
    }
}

static addresses mapping_of(void *data) {
    if (!data) return (addresses){0, 0};
    return (addresses){(uintptr_t)block_of(data)->mapping,
                       (uintptr_t)(block_of(data)->mapping + block_of(data)->mapped)};
}

static addresses extent_of(const void *object, size_t bytes) {
    return (addresses){(uintptr_t)object, (uintptr_t)object + bytes};
}

/* Finds the pieces and makes room for their copies. Returns what stood in the way, or null.
 * `shot` starts a block of mapped memory. */
RARE static const char *plan_snapshot(snapshot *shot, const lw_call *call, const lw_span *spans, int count) {
    char *map = read_memory_map();
    if (!map) return "/proc/self/maps cannot be read";
    const char *obstacle = NULL;
    addresses holes[] = {extent_of(call, sizeof *call), extent_of(&process, sizeof process),
                         extent_of(&self, sizeof self), extent_of(self.record, sizeof *self.record),
                         extent_of(devices, sizeof devices), extent_of(&running, sizeof running),
                         extent_of(&holder, sizeof holder), mapping_of(map), mapping_of(shot),
                         mapping_of(call->scratch)};
    for (int i = 0; i < count; i++) {
        char *rest = map;
        for (addresses area; spans[i].written && !obstacle && (area = next_writable(&rest)).end;)
            if (!add_span(shot, &spans[i], i, area, holes, COUNT(holes)))
                obstacle = "what it writes has no known bounds";
    }
    unmap_memory(map);
    if (obstacle) return obstacle;
    long total = 0;
    for (long i = 0; i < shot->count; i++) total += shot->pieces[i].bytes;
    /* The system would promise more memory than it has, and then kill the program. */
    int fits = 3 * total / sysconf(_SC_PAGESIZE) < sysconf(_SC_PHYS_PAGES);
    char *next = shot->copies = fits ? map_memory(2 * total) : NULL;
    if (!next) return no_memory;
    for (piece *p = shot->pieces; p < shot->pieces + shot->count; next += 2 * p->bytes, p++) {
        p->before = next;
        p->after = next + p->bytes;
    }
    return NULL;
}

/* Sanitizers watch memcpy and memcmp, and would report the gaps between heap blocks. These loops they do not see. */
typedef uint64_t any_word __attribute__((aligned(1), may_alias));

static void copy_unwatched(char *to, const char *from, long bytes) {
    long i = 0;
    for (; i + 8 <= bytes; i += 8) *(any_word *)(to + i) = *(const volatile any_word *)(from + i);
    for (; i < bytes; i++) to[i] = ((const volatile char *)from)[i];
}

/* The offset of the first byte from `i` on that differs, or `bytes`. */
static long next_difference(const char *a, const char *b, long i, long bytes) {
    while (i + 8 <= bytes && *(const any_word *)(a + i) == *(const any_word *)(b + i)) i += 8;
    while (i < bytes && a[i] == b[i]) i++;
    return i;
}

/* Takes the page faults of a first write now. Otherwise the kernel would pay them, and the original loops would not. */
static void make_resident(const char *first, long bytes) {
    enum { POPULATE_WRITE = 23 }; /* older headers lack the name, and older systems refuse it harmlessly */
    long offset = (long)((uintptr_t)first % (uintptr_t)sysconf(_SC_PAGESIZE));
    madvise((void *)(first - offset), (size_t)(bytes + offset), POPULATE_WRITE);
}

static void take_snapshot(snapshot *shot) {
    for (piece *p = shot->pieces; p < shot->pieces + shot->count; p++) {
        if (!p->is_row || p->bytes >= 4096) make_resident(p->live, p->bytes);
        copy_unwatched(p->before, p->live, p->bytes);
    }
}

/* Whether a piece reaches into the frames of the functions that were called with the stack at this height. */
static int reaches_below(const snapshot *shot, const void *stack) {
    for (const piece *p = shot->pieces; p < shot->pieces + shot->count; p++)
        if ((uintptr_t)p->live < (uintptr_t)stack && (uintptr_t)(p->live + p->bytes) > (uintptr_t)stack - 4096)
            return 1;
    return 0;
}

typedef enum { BEFORE, AFTER } moment;

static int is_still_as(const snapshot *shot, moment when) {
    for (const piece *p = shot->pieces; p < shot->pieces + shot->count; p++)
        if (next_difference(when == BEFORE ? p->before : p->after, p->live, 0, p->bytes) < p->bytes) return 0;
    return 1;
}

/* Keeps the kernel's results, and undoes the bytes that it changed and no others. Pieces may overlap. */
static void save_and_undo(snapshot *shot) {
    for (piece *p = shot->pieces; p < shot->pieces + shot->count; p++) copy_unwatched(p->after, p->live, p->bytes);
    for (const piece *p = shot->pieces; p < shot->pieces + shot->count; p++) {
        const char *before = p->before, *after = p->after;
        char *live = p->live;
        for (long i = 0, bytes = p->bytes; (i = next_difference(before, after, i, bytes)) < bytes;)
            for (; i < bytes && before[i] != after[i]; i++) live[i] = before[i];
    }
}
