/* Asking beforehand whether there is room, for libraries that end the program when they find none. */

#define LEAST_STACK (32L << 10) /* for the run-time, the loader and a kernel's scalars */
#define BLAS_STACK (96L << 10)

#pragma weak dlsym /* so that a link against a glibc that keeps it in libdl still succeeds */
#pragma weak pthread_getattr_np
#pragma weak pthread_attr_getstack

/* ---- Memory ---- */

static long resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) || limit.rlim_cur > LONG_MAX ? LONG_MAX : (long)limit.rlim_cur;
}

static long memory_limit(void) { return lw_min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)); }

/* Whether mapping memory can fail. Otherwise Linux promises any reasonable amount. */
static int memory_is_limited(void) {
    static char policy;
    if (!LOAD(policy)) {
        char text[8];
        STORE(policy, read_file("/proc/sys/vm/overcommit_memory", text, sizeof text) ? text[0] : '0');
    }
    return LOAD(policy) == '2' || memory_limit() < LONG_MAX;
}

static int can_map(long bytes) {
    if (!memory_is_limited()) return 1;
    void *pages = map_pages((size_t)bytes);
    return pages && !munmap(pages, (size_t)bytes);
}

/* Asks the allocator that libraries would get, which may be the program's own. */
static int can_allocate(long bytes) {
    static void *(*allocate)(size_t);
    static void (*release)(void *);
    if (!LOAD(allocate)) {
        STORE(release, (void (*)(void *))dlsym(RTLD_DEFAULT, "free"));
        STORE(allocate, (void *(*)(size_t))dlsym(RTLD_DEFAULT, "malloc"));
    }
    void *memory = LOAD(allocate)((size_t)bytes);
    if (memory) LOAD(release)(memory);
    return memory != NULL;
}

/* ---- The stack ---- */

/* The library would read all of /proc/self/maps to find the first thread's. The program's name lies at its top. */
RARE static void find_stack(uintptr_t here) {
    KEEP_ERRNO;
    uintptr_t top = getauxval(AT_EXECFN), size = (uintptr_t)resource_limit(RLIMIT_STACK);
    pthread_attr_t attributes;
    void *low;
    size_t length;
    if (thread_id() == getpid() && here < top && top - here < size) {
        self.stack.low = size < top ? top - size : 0, self.stack.high = top;
    } else if (!pthread_getattr_np || !pthread_attr_getstack) {
        self.stack.high = UINTPTR_MAX;
    } else if (!pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &low, &length);
        pthread_attr_destroy(&attributes);
        self.stack.low = (uintptr_t)low, self.stack.high = (uintptr_t)low + length;
    }
}

/* Nothing is known to be left on a stack of the program's own making, as a fibre or a signal handler may have. */
static int has_stack(long bytes) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!self.stack.high) find_stack(here);
    return here < self.stack.high && here > self.stack.low + (uintptr_t)bytes;
}

PUBLIC int lw_fits_stack(long bytes) { return has_stack(LEAST_STACK + bytes); }
