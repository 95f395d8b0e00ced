/* Working memory. It is mapped, so the program's heap stays as it was, and kept, so later calls take no page faults.
 *
 * Spare blocks belong to the process rather than to a thread, which leaves nothing to clean up when a thread ends.
 */

#define HUGE_PAGE (2L << 20)
#define MOST_SPARE (1L << 30)
#define SPARE_PART 16 /* of a limit on memory, at most: the program may yet need the rest */

typedef struct block {
    char *mapping;
    long mapped, room;
    long most_spare; /* in the process, for this block to be kept */
    char data[] __attribute__((aligned(64)));
} block;

static block *block_of(void *data) { return (block *)((char *)data - sizeof(block)); }

/* Zeroed memory aligned to 64 bytes, or null. */
RARE static void *map_memory(long bytes) {
    if (bytes < 0 || bytes > LONG_MAX / 2) return NULL;
    KEEP_ERRNO;
    long unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : 1L << 16;
    long size = (bytes + (long)sizeof(block) + unit - 1) & -unit;
    long mapped = unit == HUGE_PAGE ? size + HUGE_PAGE : size;
    char *mapping = map_pages((size_t)mapped);
    if (!mapping) return NULL;
    block *made = (block *)mapping;
    if (unit == HUGE_PAGE) {
        made = (block *)(mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1)));
        madvise(made, (size_t)size, MADV_HUGEPAGE);
    }
    made->mapping = mapping;
    made->mapped = mapped;
    made->room = size - (long)sizeof(block);
    made->most_spare = lw_min(MOST_SPARE, memory_limit() / SPARE_PART);
    return made->data;
}

RARE static void unmap_memory(void *data) {
    KEEP_ERRNO;
    if (data) munmap(block_of(data)->mapping, (size_t)block_of(data)->mapped);
}

/* Small blocks serve short kernels, which would notice the counting. */
static int is_counted(const block *spare) { return spare->mapped >= HUGE_PAGE; }

static block *take_spare(purpose use) {
    block **spares = process.spare_blocks[use], *spare;
    for (int i = 0; i < COUNT(process.spare_blocks[use]); i++)
        if (LOAD(spares[i]) && (spare = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE))) {
            note_taken(spare);
            if (is_counted(spare)) ADD(process.spare_bytes, -spare->mapped);
            return spare;
        }
    return NULL;
}

static int keep_spare(purpose use, block *spare) {
    block **spares = process.spare_blocks[use];
    long counted = is_counted(spare) ? spare->mapped : 0;
    int fits = !counted || ADD(process.spare_bytes, counted) + counted <= spare->most_spare;
    note_given(spare);
    for (int i = 0; fits && i < COUNT(process.spare_blocks[use]); i++) {
        block *none = NULL;
        if (__atomic_compare_exchange_n(&spares[i], &none, spare, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) return 1;
    }
    ADD(process.spare_bytes, -counted);
    return 0;
}

RARE static void drop_spare_memory(void) {
    for (int use = 0; use < PURPOSES; use++)
        for (block *spare; (spare = take_spare((purpose)use));) unmap_memory(spare->data);
}

/* Memory aligned to 64 bytes and not cleared, or null. */
static void *borrow_memory(purpose use, long bytes) {
    if (bytes < 0) return NULL;
    block *spare = take_spare(use);
    if (spare && spare->room >= bytes) return spare->data;
    if (spare) unmap_memory(spare->data);
    void *data = map_memory(bytes);
    if (data || !LOAD(process.spare_bytes)) return data;
    drop_spare_memory();
    return map_memory(bytes);
}

static void return_memory(purpose use, void *data) {
    if (data && !keep_spare(use, block_of(data))) unmap_memory(data);
}

/* Zeroed memory for records, which last as long as the process; or null. The caller holds records_lock. */
RARE static void *lasting_memory(size_t bytes) {
    static char *next, *end;
    bytes = (bytes + 15) & ~(size_t)15;
    if ((size_t)(end - next) < bytes) {
        char *fresh = map_memory((long)bytes);
        if (!fresh) return NULL;
        next = fresh;
        end = fresh + block_of(fresh)->room;
    }
    next += bytes;
    return next - bytes;
}
