/* Sets of bytes. Changes that follow one another through a set take the same time however large it is. */

static addresses stretch_in(const range_set *set, long n) {
    return set->at[n < set->gap ? n : n + set->room - set->count];
}

/* The place of the first stretch that ends after `address`. */
RARE static long first_past(const range_set *set, uintptr_t address) {
    long low = 0, high = set->count;
    while (low < high) {
        long middle = (low + high) / 2;
        if (stretch_in(set, middle).end > address) high = middle;
        else low = middle + 1;
    }
    return low;
}

/* The first bytes of `area` that are in the set. */
RARE static addresses first_inside(const range_set *set, addresses area) {
    long n = first_past(set, area.first);
    return n < set->count ? common_part(stretch_in(set, n), area) : (addresses){0, 0};
}

RARE static addresses first_outside(const range_set *set, addresses area) {
    long n = first_past(set, area.first);
    if (n < set->count && stretch_in(set, n).first <= area.first) area.first = stretch_in(set, n++).end;
    return common_part(area, (addresses){0, n < set->count ? stretch_in(set, n).first : UINTPTR_MAX});
}

#define FOR_EACH_FOUND(part, find, set, area) \
    for (addresses part = {0, (area).first}; (part = find(set, (addresses){part.end, (area).end})).end;)
#define FOR_EACH_INSIDE(part, set, area) FOR_EACH_FOUND(part, first_inside, set, area)
#define FOR_EACH_OUTSIDE(part, set, area) FOR_EACH_FOUND(part, first_outside, set, area)

RARE static void move_gap(range_set *set, long place) {
    long spare = set->room - set->count;
    for (; set->gap < place; set->gap++) set->at[set->gap] = set->at[set->gap + spare];
    for (; set->gap > place; set->gap--) set->at[set->gap - 1 + spare] = set->at[set->gap - 1];
}

/* Without the set, nobody knows where the results are. */
RARE static void widen_set(range_set *set) {
    long room = lw_max(4 * set->room, 1024);
    addresses *wider = map_memory(room * (long)sizeof *wider);
    if (!wider) running.failure = "memory ran out", stop_for_lost_results();
    for (long n = 0; n < set->count; n++) wider[n] = stretch_in(set, n);
    unmap_memory(set->at);
    *set = (range_set){wider, set->count, room, set->count};
}

/* The stretches from `first` up to `end` give way to `count` others. */
RARE static void splice_set(range_set *set, long first, long end, const addresses *others, long count) {
    if (set->count + count > set->room) widen_set(set);
    move_gap(set, end);
    memcpy(set->at + first, others, (size_t)count * sizeof *others);
    set->gap = first + count;
    set->count += count - (end - first);
}

RARE static void add_range(range_set *set, addresses area) {
    if (!size_of(area)) return;
    long first = first_past(set, area.first - 1), end = first;
    while (end < set->count && stretch_in(set, end).first <= area.end) area = joined(area, stretch_in(set, end++));
    splice_set(set, first, end, &area, 1);
}

RARE static void remove_range(range_set *set, addresses area) {
    long first = first_past(set, area.first), end = first, count = 0;
    while (end < set->count && stretch_in(set, end).first < area.end) end++;
    if (first == end || !size_of(area)) return;
    addresses left[2], below = {stretch_in(set, first).first, area.first};
    addresses above = {area.end, stretch_in(set, end - 1).end};
    if (size_of(below)) left[count++] = below;
    if (size_of(above)) left[count++] = above;
    splice_set(set, first, end, left, count);
}

RARE static void add_ranges(range_set *set, const range_set *others, addresses within) {
    FOR_EACH_INSIDE(part, others, within) add_range(set, part);
}

/* It keeps its memory. */
static range_set emptied(range_set set) { return (range_set){set.at, 0, set.room, 0}; }
