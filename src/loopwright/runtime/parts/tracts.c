/* Tracts: where a rank keeps stretches of the leader's memory.
 *
 * Each rank reserves addresses for a whole array and touches only its own part, so subscripts stay as they are, and its
 * memory shrinks with its share. On rank 0, which works in place, that room holds the pristine copies.
 */

#define MOST_TRACTS 256
#define LARGE_TRACT (32L << 20) /* has huge pages */

typedef struct {
    addresses used, reserved; /* no two tracts use the same byte */
    long serial;
    char *mapping; /* of `reserved`, on this rank */
} tract;

typedef struct { int count; tract all[MOST_TRACTS]; } tract_table;

static tract_table tracts;

static const tract *tract_with(uintptr_t address) {
    static const tract *last = tracts.all;
    for (int n = 0; n <= tracts.count; last = &tracts.all[n++ % MOST_TRACTS])
        if (last < tracts.all + tracts.count && last->used.first <= address && address < last->used.end) return last;
    return NULL;
}

static char *in_tract(const tract *around, uintptr_t address) {
    return (char *)((uintptr_t)around->mapping + address - around->reserved.first);
}

/* Where this rank computes with a byte of the tract. */
static char *working_place(const tract *around, uintptr_t address) {
    return network.rank ? in_tract(around, address) : (char *)address;
}

/* The first bytes of `area` that lie in one tract. Only a move that makes a device forget may leave the tracts. */
static addresses next_in_tract(addresses area, const tract **around) {
    if (!size_of(area)) return (addresses){0, 0};
    if (!(*around = tract_with(area.first)))
        for (const tract *it = tracts.all; it < tracts.all + tracts.count; it++)
            if (meet(it->used, area) && (!*around || it->used.first < (*around)->used.first)) *around = it;
    return *around ? common_part(area, (*around)->used) : (addresses){0, 0};
}

#define FOR_EACH_PIECE(piece, around, area) \
    for (addresses piece = {0, (area).first}; (piece = next_in_tract((addresses){piece.end, (area).end}, &around)).end;)

RARE static char *reserve_addresses(long bytes) {
    char *made = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made == MAP_FAILED) return NULL;
    madvise(made, (size_t)bytes, bytes >= LARGE_TRACT ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return made;
}

/* Returns whether this rank has room for them all. */
RARE static int adopt_tracts(tract_table *wanted) {
    int has_room = 1;
    for (tract *made = wanted->all; made < wanted->all + wanted->count; made++) made->mapping = NULL;
    for (const tract *old = tracts.all; old < tracts.all + tracts.count; old++) {
        tract *kept = wanted->all;
        while (kept < wanted->all + wanted->count && kept->serial != old->serial) kept++;
        if (kept < wanted->all + wanted->count) kept->mapping = old->mapping;
        else if (old->mapping) munmap(old->mapping, (size_t)size_of(old->reserved));
    }
    for (tract *made = wanted->all; made < wanted->all + wanted->count; made++)
        if (!made->mapping) has_room &= (made->mapping = reserve_addresses(size_of(made->reserved))) != NULL;
    tracts = *wanted;
    return has_room;
}

/* With room to grow, since the next kernel often uses a little more of the same array. */
RARE static tract new_tract(addresses used) {
    static long made;
    uintptr_t unit = 1 << 16, slack = (uintptr_t)size_of(used) / 8 + unit;
    uintptr_t first = used.first > slack ? used.first - slack : 0;
    return (tract){used, {first & -unit, (used.end + slack + unit - 1) & -unit}, ++made, NULL};
}
