/* The program's pages, before a copy: whether they can be read, and taking their faults on many threads at once. */

#define PAGES_AT_ONCE 512
#define MAPPED_AREA (16L << 20) /* from which reading the memory map is cheaper than touching each page */
#define MAPPED_FRAMES 2         /* after which a stream is likely to repay that too */

typedef struct {
    addresses written;   /* what the copy back may store into */
    addresses anonymous; /* readable memory with no file behind it */
    int is_unreadable;
} page_probe;

RARE static int is_resident(uintptr_t first, uintptr_t end, uintptr_t page) {
    unsigned char flags[PAGES_AT_ONCE], all = 1;
    if (syscall(SYS_mincore, first, end - first, flags)) return 0;
    for (uintptr_t n = 0; n < (end - first + page - 1) / page; n++) all &= flags[n];
    return all;
}

/* Reading an untouched page maps the shared page of zeros, and replacing that later interrupts every core. So pages
 * that will be written are made for writing at once. Older systems refuse both requests. */
RARE static void probe_pages(const void *frame, addresses part, char *unused) {
    enum { POPULATE_READ = 22, POPULATE_WRITE };
    page_probe *probe = (page_probe *)frame;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    (void)unused;
    for (addresses next = {0, part.first & -page}; next.end < part.end;) {
        next = common_part((addresses){next.end, next.end + PAGES_AT_ONCE * page}, (addresses){0, part.end});
        int is_known = covers(probe->anonymous, next), is_written = meet(probe->written, next);
        int is_there = (is_known || is_written) && is_resident(next.first, next.end, page);
        if (is_there && is_known) continue;
        if (!is_there && is_written && !madvise((void *)next.first, next.end - next.first, POPULATE_WRITE)) continue;
        if (madvise((void *)next.first, next.end - next.first, POPULATE_READ) && !is_readable(next))
            STORE(probe->is_unreadable, 1);
    }
}

/* The mapping without a file that has most of `area`. A line reads: first-end modes offset device inode name */
RARE static addresses anonymous_part(addresses area) {
    addresses best = {0, 0};
    char *map = read_memory_map();
    for (char *line = map, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        uintptr_t first = strtoul(line, &line, 16), last = strtoul(line + 1, &line, 16);
        addresses found = {first, last};
        if (!strncmp(line, " rw-p 00000000 00:00 0 ", 23) &&
            size_of(common_part(area, found)) > size_of(common_part(area, best)))
            best = found;
    }
    unmap_memory(map);
    return best;
}

/* A stream's frames lie in a few mappings, which it looks up once. Other threads may have unmapped parts since. */
RARE static int is_in_streams_mappings(addresses area) {
    if (!holder.is_streaming || holder.frames < MAPPED_FRAMES) return 0;
    uintptr_t first = area.first & -(uintptr_t)sysconf(_SC_PAGESIZE);
    int n = 0;
    while (n < holder.mapping_count && !covers(holder.mappings[n], area)) n++;
    if (n == COUNT(holder.mappings)) return 0;
    if (n == holder.mapping_count) holder.mappings[holder.mapping_count++] = anonymous_part(area);
    return covers(holder.mappings[n], area) && !syscall(SYS_msync, first, area.end - first, MS_ASYNC);
}

/* Their places stay taken, so that a stream in which this keeps happening stops reading the memory map. */
static void forget_mappings(void) {
    for (int n = 0; n < holder.mapping_count; n++) holder.mappings[n] = (addresses){0, 0};
}

RARE static int can_read_all(addresses area, addresses written) {
    if (size_of(area) <= 4096) return !size_of(area) || is_readable(area);
    if (is_in_streams_mappings(area)) return 1;
    addresses none = {0, 0}, anonymous = size_of(area) >= MAPPED_AREA ? anonymous_part(area) : none;
    page_probe probe = {size_of(area) >= THREAD_SHARE ? written : none, anonymous, 0};
    move_in_parallel(probe_pages, &probe, area, NULL);
    return !probe.is_unreadable;
}

/* Every page of `area` is about to be written. */
RARE static void fault_pages_in(addresses area) {
    addresses everything = {0, UINTPTR_MAX};
    move_in_parallel(probe_pages, &(page_probe){everything, everything, 0}, area, NULL);
}
