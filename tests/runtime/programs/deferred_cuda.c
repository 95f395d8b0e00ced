/* A libcuda for the kernels `scale` and `lw_changes`, whose streams run as late as they may, so that a missing wait
 * gives a wrong answer. Those with a bit in EAGER run as early as they may instead. The launch FAILING_LAUNCH, from 1,
 * fails when it runs. At exit it prints how it was used. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "libcuda: %s: %s\n", __func__, #condition), _Exit(3)))

enum { NOT_FOUND = 500, LAUNCH_FAILED = 719, NOT_SUPPORTED = 801 };

typedef struct stream stream;
typedef struct { stream *in; long steps; } event;

typedef struct {
    enum { COPY, FILL, FOLLOW, SCALE, CHANGES } kind;
    char *to;
    const char *from, *other;
    long numbers[4];
    double factor;
    int value;
    event awaited;
} step;

struct stream { step *steps; long count, done; };

static stream streams[3];
static struct { char *first; size_t bytes; int is_pinned; } blocks[2048];
static int stream_count, error;
static long launches, calls, full_waits, side_copies, most_queued;
static __thread int contexts;

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

__attribute__((destructor)) static void report(void) {
    printf("{\"calls\": %ld, \"full_waits\": %ld, \"side_copies\": %ld, \"most_queued\": %ld}\n", calls, full_waits,
           side_copies, most_queued);
}

static int called(void) {
    REQUIRE(contexts);
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    return error;
}

/* ---- The device ---- */

static void scale(const step *job) {
    double *to = (double *)job->to;
    const double *from = (const double *)job->from;
    for (long i = 0; i < job->numbers[0]; i++)
        for (long j = 0; j < job->numbers[1]; j++) {
            long at = i * job->numbers[2] + j * job->numbers[3];
            if (from[at] >= 0) to[at] = (job->value ? to[at] : 0) + job->factor * from[at];
        }
}

static void find_changes(const step *job) {
    memset(job->to, 0, (size_t)(job->numbers[0] + 7) / 8);
    for (long n = 0; n < job->numbers[0]; n++)
        if (memcmp(job->from + n * job->value, job->other + n * job->value, (size_t)job->value))
            job->to[n / 8] |= (char)(1 << n % 8);
}

static int run_until(event end) {
    while (end.in && end.in->done < end.steps) {
        const step *next = &end.in->steps[end.in->done++];
        if (next->kind == SCALE && ++launches == setting("FAILING_LAUNCH")) error = LAUNCH_FAILED;
        if (error) continue;
        switch (next->kind) {
        case COPY: memcpy(next->to, next->from, (size_t)next->numbers[0]); break;
        case FILL: memset(next->to, next->value, (size_t)next->numbers[0]); break;
        case FOLLOW: run_until(next->awaited); break;
        case SCALE: scale(next); break;
        case CHANGES: find_changes(next); break;
        }
    }
    return error;
}

static int is_ready(const step *next) {
    return next->kind != FOLLOW || !next->awaited.in || next->awaited.in->done >= next->awaited.steps;
}

static int hurry(void) {
    long eager = setting("EAGER");
    for (stream *each = streams; each < streams + stream_count; each++)
        while (eager >> (each - streams) & 1 && each->done < each->count && is_ready(&each->steps[each->done]))
            run_until((event){each, each->done + 1});
    return error;
}

static int add(stream *to, step added) {
    if (called()) return error;
    if (to->count % 1024 == 0) to->steps = realloc(to->steps, (size_t)(to->count + 1024) * sizeof added);
    to->steps[to->count++] = added;
    if (to->count - to->done > most_queued) most_queued = to->count - to->done;
    side_copies += to != streams && added.kind == COPY;
    hurry();
    return 0;
}

/* ---- Memory ---- */

static int is_in_block(const char *first, size_t bytes, int is_pinned) {
    for (size_t n = 0; n < sizeof blocks / sizeof *blocks; n++)
        if (blocks[n].first <= first && first + bytes <= blocks[n].first + blocks[n].bytes)
            return blocks[n].is_pinned == is_pinned;
    return 0;
}

static int allocate(char **made, size_t bytes, int is_pinned) {
    int n = 0;
    while (blocks[n].first) n++;
    REQUIRE(bytes && !posix_memalign((void **)made, 256, bytes));
    blocks[n].first = memset(*made, 0x55, bytes), blocks[n].bytes = bytes, blocks[n].is_pinned = is_pinned;
    return called();
}

static int release(char *first, int is_pinned) {
    int n = 0;
    REQUIRE(is_in_block(first, 1, is_pinned));
    for (stream *each = streams; each < streams + stream_count; each++) run_until((event){each, each->count});
    while (blocks[n].first != first) n++;
    free(first);
    blocks[n].first = NULL, blocks[n].bytes = 0;
    return called();
}

static int copy(char *to, int to_host, const char *from, int from_host, size_t bytes, stream *in) {
    REQUIRE(is_in_block(to, bytes, to_host) && is_in_block(from, bytes, from_host));
    return add(in, (step){.kind = COPY, .to = to, .from = from, .numbers = {(long)bytes}});
}

int cuMemAlloc_v2(char **made, size_t bytes) { return allocate(made, bytes, 0); }
int cuMemHostAlloc(char **made, size_t bytes, unsigned flags) { return allocate(made, bytes, 1); }
int cuMemFree_v2(char *first) { return release(first, 0); }
int cuMemFreeHost(char *first) { return release(first, 1); }
int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, stream *in) { return copy(to, 0, from, 1, bytes, in); }
int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, stream *in) { return copy(to, 1, from, 0, bytes, in); }
int cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, stream *in) { return copy(to, 0, from, 0, bytes, in); }

int cuMemsetD8Async(char *to, unsigned char value, size_t bytes, stream *in) {
    REQUIRE(is_in_block(to, bytes, 0));
    return add(in, (step){.kind = FILL, .to = to, .numbers = {(long)bytes}, .value = value});
}

/* ---- Streams and events ---- */

int cuStreamCreate(stream **made, unsigned flags) {
    REQUIRE(stream_count < 3);
    *made = &streams[stream_count++];
    return called();
}

int cuEventCreate(event **made, unsigned flags) { return *made = calloc(1, sizeof **made), called(); }
int cuEventRecord(event *marked, stream *in) { return *marked = (event){in, in->count}, called(); }
int cuEventSynchronize(event *awaited) { return called(), run_until(*awaited), hurry(); }
int cuStreamSynchronize(stream *in) { return full_waits++, cuEventSynchronize(&(event){in, in->count}); }

int cuStreamWaitEvent(stream *in, event *awaited, unsigned flags) {
    REQUIRE(!flags);
    return add(in, (step){.kind = FOLLOW, .awaited = *awaited});
}

int cuEventElapsedTime(float *milliseconds, event *start, event *stop) {
    REQUIRE(start->in->done >= start->steps && stop->in->done >= stop->steps);
    return *milliseconds = 0.25f, called();
}

/* ---- Kernels ---- */

int cuModuleLoadData(void **module, const void *image) { return *module = streams, called(); }

int cuModuleGetFunction(long *function, void *module, const char *name) {
    *function = !strcmp(name, "scale") ? SCALE : !strcmp(name, "lw_changes") ? CHANGES : 0;
    return *function ? called() : NOT_FOUND;
}

#define GIVEN(type, n) (*(type *)arguments[n])

int cuLaunchKernel(long function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned shared_bytes, stream *in, void **arguments, void **extra) {
    if (function == CHANGES)
        return add(in, (step){.kind = CHANGES, .numbers = {GIVEN(long, 0)}, .value = GIVEN(int, 1),
                              .from = GIVEN(char *, 2), .other = GIVEN(char *, 3), .to = GIVEN(char *, 4)});
    return add(in, (step){.kind = SCALE, .numbers = {GIVEN(long, 0), GIVEN(long, 1), GIVEN(long, 2), GIVEN(long, 3)},
                          .factor = GIVEN(double, 4), .value = GIVEN(int, 5), .to = GIVEN(char *, 6),
                          .from = GIVEN(char *, 7)});
}

/* ---- The rest. An attribute's value is 100 more than its number. ---- */

int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *card, int number) { return *card = number, 0; }
int cuDeviceGetName(char *name, int room, int card) { return strcpy(name, "Deferred"), 0; }
int cuDeviceGetAttribute(int *value, int attribute, int card) { return *value = 100 + attribute, 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { return *value = 100 + attribute, called(); }
int cuDeviceTotalMem_v2(size_t *bytes, int card) { return *bytes = 1L << 32, 0; }
int cuDevicePrimaryCtxRetain(void **context, int card) { return *context = streams, 0; }
int cuCtxPushCurrent_v2(void *context) { return contexts++, 0; }
int cuCtxPopCurrent_v2(void **context) { return REQUIRE(contexts--), 0; }
int cuGetErrorString(int code, const char **words) { return *words = "a launch failed", 0; }
int cuStreamBeginCapture_v2(void) { return NOT_SUPPORTED; }
int cuStreamEndCapture(void) { return NOT_SUPPORTED; }
int cuGraphInstantiateWithFlags(void) { return NOT_SUPPORTED; }
int cuGraphLaunch(void) { return NOT_SUPPORTED; }
int cuGraphExecDestroy(void) { return NOT_SUPPORTED; }
int cuGraphDestroy(void) { return NOT_SUPPORTED; }
