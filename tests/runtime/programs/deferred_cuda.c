/* A libcuda for the kernel `scale` and the run-time's own, whose streams run as late as they may, so that a missing wait
 * gives a wrong answer. Those with a bit in EAGER run as early as they may instead. It has CARDS cards, which reach each
 * other unless APART is set, and nothing of one context works in another. On the card FAILING_CARD, the launch
 * FAILING_LAUNCH, from 1, fails when it runs. At exit it prints how it was used. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "libcuda: %s: %s\n", __func__, #condition), _Exit(3)))

enum { NOT_FOUND = 500, ALREADY_REACHED = 704, LAUNCH_FAILED = 719, NOT_SUPPORTED = 801 };

typedef struct stream stream;
typedef struct context context;
typedef struct { stream *in; long steps; context *of; } event;

typedef struct {
    enum { COPY, FILL, FOLLOW, SCALE, CHANGES, PIECES, KINDS } kind;
    char *to;
    const char *from, *other;
    long numbers[4];
    double factor;
    int value;
    event awaited;
} step;

struct stream { step *steps; long count, done; context *of; };
struct context { stream streams[3]; int stream_count, card, error, is_reaching[8]; long launches; };

static context contexts[16]; /* the first 8 are the cards' primary ones */
static struct { char *first; size_t bytes; int is_pinned; context *of; } blocks[2048];
static int own_contexts, is_locked;
static long calls, full_waits, side_copies, most_queued, peer_bytes;
static __thread context *pushed[8];
static __thread int depth;

#define CURRENT (REQUIRE(depth), pushed[depth - 1])

/* ThreadSanitizer does not see this lock, which would otherwise hide the races of those who call. */
#define ONE_AT_A_TIME __attribute__((cleanup(unlock), unused)) int locked = lock()

static int lock(void) {
    while (__atomic_exchange_n(&is_locked, 1, __ATOMIC_ACQUIRE)) sched_yield();
    return 1;
}

static void unlock(int *locked) { __atomic_store_n(&is_locked, 0, __ATOMIC_RELEASE); }

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

__attribute__((destructor)) static void report(void) {
    int used = 0;
    for (int n = 0; n < 16; n++) used += contexts[n].stream_count > 0;
    printf("{\"calls\": %ld, \"full_waits\": %ld, \"side_copies\": %ld, \"most_queued\": %ld, ", calls, full_waits,
           side_copies, most_queued);
    printf("\"contexts\": %d, \"peer_bytes\": %ld}\n", used, peer_bytes);
}

static int called(void) {
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    return CURRENT->error;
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

static void copy_pieces(const step *job) {
    for (const long *piece = (const long *)job->other; piece < (const long *)job->other + 2 * job->numbers[0]; piece += 2)
        memcpy(job->to + (job->numbers[1] ? piece[1] >> 16 : piece[0]),
               job->from + (job->numbers[2] ? piece[1] >> 16 : piece[0]), (size_t)(piece[1] & 0xffff));
}

static void run_until(event end) {
    while (end.in && end.in->done < end.steps) {
        const step *next = &end.in->steps[end.in->done++];
        context *of = end.in->of;
        if (next->kind == SCALE && ++of->launches == setting("FAILING_LAUNCH") && of->card == setting("FAILING_CARD"))
            of->error = LAUNCH_FAILED;
        if (of->error) continue;
        switch (next->kind) {
        case COPY: memcpy(next->to, next->from, (size_t)next->numbers[0]); break;
        case FILL: memset(next->to, next->value, (size_t)next->numbers[0]); break;
        case FOLLOW: run_until(next->awaited); break;
        case SCALE: scale(next); break;
        case CHANGES: find_changes(next); break;
        default: copy_pieces(next);
        }
    }
}

static event end_of(stream *in) { return (event){in, in->count, in->of}; }

static int is_ready(const step *next) {
    return next->kind != FOLLOW || !next->awaited.in || next->awaited.in->done >= next->awaited.steps;
}

/* A later context's streams have the next three bits of EAGER. */
static int hurry(void) {
    stream *streams = CURRENT->streams;
    long eager = setting("EAGER") >> 3 * (CURRENT - contexts);
    for (stream *each = streams; each < streams + CURRENT->stream_count; each++)
        while (eager >> (each - streams) & 1 && each->done < each->count && is_ready(&each->steps[each->done]))
            run_until((event){each, each->done + 1, each->of});
    return CURRENT->error;
}

static int add(stream *to, step added) {
    REQUIRE(to->of == CURRENT);
    if (called()) return CURRENT->error;
    if (to->count % 1024 == 0) to->steps = realloc(to->steps, (size_t)(to->count + 1024) * sizeof added);
    to->steps[to->count++] = added;
    if (to->count - to->done > most_queued) most_queued = to->count - to->done;
    side_copies += to != CURRENT->streams && added.kind == COPY;
    hurry();
    return 0;
}

/* ---- Memory ---- */

static int is_in_block(context *of, const char *first, size_t bytes, int is_pinned) {
    for (size_t n = 0; n < sizeof blocks / sizeof *blocks; n++)
        if (blocks[n].first <= first && first + bytes <= blocks[n].first + blocks[n].bytes)
            return blocks[n].is_pinned == is_pinned && blocks[n].of == of;
    return 0;
}

static int allocate(char **made, size_t bytes, int is_pinned) {
    ONE_AT_A_TIME;
    int n = 0;
    while (blocks[n].first) n++;
    REQUIRE(bytes && !posix_memalign((void **)made, 256, bytes));
    blocks[n].first = memset(*made, 0x55, bytes), blocks[n].bytes = bytes, blocks[n].is_pinned = is_pinned;
    blocks[n].of = CURRENT;
    return called();
}

static int release(char *first, int is_pinned) {
    ONE_AT_A_TIME;
    int n = 0;
    REQUIRE(is_in_block(CURRENT, first, 1, is_pinned));
    for (int i = 0; i < CURRENT->stream_count; i++) run_until(end_of(&CURRENT->streams[i]));
    while (blocks[n].first != first) n++;
    free(first);
    blocks[n].first = NULL, blocks[n].bytes = 0;
    return called();
}

static int copy(char *to, int to_host, const char *from, int from_host, size_t bytes, stream *in) {
    ONE_AT_A_TIME;
    REQUIRE(is_in_block(CURRENT, to, bytes, to_host) && is_in_block(CURRENT, from, bytes, from_host));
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
    ONE_AT_A_TIME;
    REQUIRE(is_in_block(CURRENT, to, bytes, 0));
    return add(in, (step){.kind = FILL, .to = to, .numbers = {(long)bytes}, .value = value});
}

int cuMemcpyPeerAsync(char *to, context *of_to, char *from, context *of_from, size_t bytes, stream *in) {
    ONE_AT_A_TIME;
    REQUIRE(is_in_block(of_to, to, bytes, 0) && is_in_block(of_from, from, bytes, 0));
    REQUIRE(of_to->card == of_from->card || of_to->is_reaching[of_from->card]);
    peer_bytes += (long)bytes;
    return add(in, (step){.kind = COPY, .to = to, .from = from, .numbers = {(long)bytes}});
}

/* ---- Streams and events ---- */

int cuStreamCreate(stream **made, unsigned flags) {
    ONE_AT_A_TIME;
    REQUIRE(CURRENT->stream_count < 3);
    *made = &CURRENT->streams[CURRENT->stream_count++];
    return (*made)->of = CURRENT, called();
}

int cuEventCreate(event **made, unsigned flags) { return *made = calloc(1, sizeof **made), (*made)->of = CURRENT, called(); }

int cuEventRecord(event *marked, stream *in) {
    ONE_AT_A_TIME;
    REQUIRE(marked->of == in->of && in->of == CURRENT);
    return *marked = end_of(in), called();
}

int cuEventSynchronize(event *awaited) {
    ONE_AT_A_TIME;
    return called(), run_until(*awaited), hurry();
}

int cuStreamSynchronize(stream *in) {
    ONE_AT_A_TIME;
    REQUIRE(in->of == CURRENT);
    return full_waits++, called(), run_until(end_of(in)), hurry();
}

int cuStreamWaitEvent(stream *in, event *awaited, unsigned flags) {
    ONE_AT_A_TIME;
    REQUIRE(!flags);
    return add(in, (step){.kind = FOLLOW, .awaited = *awaited});
}

int cuEventElapsedTime(float *milliseconds, event *start, event *stop) {
    ONE_AT_A_TIME;
    REQUIRE(start->in->done >= start->steps && stop->in->done >= stop->steps);
    return *milliseconds = 0.25f, called();
}

/* ---- Kernels. A function is a kind of step, and the number of its context. ---- */

int cuModuleLoadData(context **module, const void *image) { return *module = CURRENT, called(); }

int cuModuleGetFunction(long *function, context *module, const char *name) {
    long kind = !strcmp(name, "scale") ? SCALE : !strcmp(name, "lw_changes") ? CHANGES : !strcmp(name, "lw_pieces") * PIECES;
    *function = kind + KINDS * (module - contexts);
    return kind ? called() : NOT_FOUND;
}

#define GIVEN(type, n) (*(type *)arguments[n])

int cuLaunchKernel(long function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned shared_bytes, stream *in, void **arguments, void **extra) {
    ONE_AT_A_TIME;
    REQUIRE(function / KINDS == CURRENT - contexts);
    if (function % KINDS == PIECES)
        return add(in, (step){.kind = PIECES, .numbers = {GIVEN(long, 0), GIVEN(int, 1), GIVEN(int, 2)},
                              .other = GIVEN(char *, 3), .to = GIVEN(char *, 4), .from = GIVEN(char *, 5)});
    if (function % KINDS == CHANGES)
        return add(in, (step){.kind = CHANGES, .numbers = {GIVEN(long, 0)}, .value = GIVEN(int, 1),
                              .from = GIVEN(char *, 2), .other = GIVEN(char *, 3), .to = GIVEN(char *, 4)});
    return add(in, (step){.kind = SCALE, .numbers = {GIVEN(long, 0), GIVEN(long, 1), GIVEN(long, 2), GIVEN(long, 3)},
                          .factor = GIVEN(double, 4), .value = GIVEN(int, 5), .to = GIVEN(char *, 6),
                          .from = GIVEN(char *, 7)});
}

/* ---- Contexts ---- */

int cuDevicePrimaryCtxRetain(context **made, int card) { return *made = &contexts[card], (*made)->card = card, 0; }
int cuCtxPushCurrent_v2(context *given) { return REQUIRE(given && depth < 8), pushed[depth++] = given, 0; }
int cuCtxPopCurrent_v2(context **left) { return REQUIRE(depth--), 0; }
int cuDeviceCanAccessPeer(int *can, int card, int other) { return *can = card != other && !setting("APART"), 0; }

int cuCtxCreate_v2(context **made, unsigned flags, int card) {
    ONE_AT_A_TIME;
    *made = &contexts[8 + own_contexts++];
    return (*made)->card = card, cuCtxPushCurrent_v2(*made);
}

int cuCtxEnablePeerAccess(context *other, unsigned flags) {
    REQUIRE(other->card != CURRENT->card && !setting("APART"));
    return CURRENT->is_reaching[other->card]++ ? ALREADY_REACHED : 0;
}

/* ---- The rest. An attribute's value is 100 more than its number, and less by the card's. ---- */

int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { return *count = getenv("CARDS") ? (int)setting("CARDS") : 1, 0; }
int cuDeviceGet(int *card, int number) { return *card = number, 0; }
int cuDeviceGetName(char *name, int room, int card) { return strcpy(name, "Deferred"), 0; }
int cuDeviceGetAttribute(int *value, int attribute, int card) { return *value = 100 + attribute - card, 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { return *value = 100 + attribute, called(); }
int cuDeviceTotalMem_v2(size_t *bytes, int card) { return *bytes = 1L << 32, 0; }
int cuGetErrorString(int code, const char **words) { return *words = "a launch failed", 0; }
int cuStreamBeginCapture_v2(void) { return NOT_SUPPORTED; }
int cuStreamEndCapture(void) { return NOT_SUPPORTED; }
int cuGraphInstantiateWithFlags(void) { return NOT_SUPPORTED; }
int cuGraphLaunch(void) { return NOT_SUPPORTED; }
int cuGraphExecDestroy(void) { return NOT_SUPPORTED; }
int cuGraphDestroy(void) { return NOT_SUPPORTED; }
