/* Entry points as the compiler writes them, for the kernels of device_kernels.cl. */
#include "device.h"
#include "expect.h"

LW_MODULE(kernels, IMAGE);

static lw_function scale_kernel = {&kernels, "scale", "888884pp", NULL};
static lw_site site = {"devices.c:1", "scale", "", 0, NULL, CHECKING, 0, 0, 0, NULL};
static lw_offer offer = {.site = &site, .target = TARGET, .kernels = &kernels, .needs = LW_NEEDS_DOUBLE,
                         .cost.launches = 1};

__attribute__((constructor)) static void expect_device(void) { lw_expect(TARGET, &kernels, NULL); }

/* The arguments of the kernel `scale`. If it `fills`, no element of `from` is negative, and it says so. */
typedef struct {
    double *to;
    const double *from;
    long m, n, rows, columns;
    double factor;
    int adds, fills;
    long slack; /* elements by which the spans overshoot */
    long repeats;
    void (*meanwhile)(lw_array *arrays);
} scaling;

static inline void scale_on_host(scaling job) {
    for (long step = 0; step <= job.repeats; step++)
        for (long i = 0; i < job.m; i++)
            for (long j = 0; j < job.n; j++) {
                long at = i * job.rows + j * job.columns;
                if (job.from[at] >= 0) job.to[at] = (job.adds ? job.to[at] : 0) + job.factor * job.from[at];
            }
}

static inline lw_array array_of(const void *base, lw_range offsets, int size, int reads, int written) {
    lw_span span = lw_span_of("array", base, offsets, size, size == 8 ? LW_DOUBLE : LW_INTEGER, written);
    return (lw_array){.span = span, .base = base, .reads = reads, .writes = offsets};
}

static inline void launch_scale(scaling job, lw_array *arrays) {
    lw_launch(&scale_kernel, lw_spread(job.n, job.m, 1, LW_HIGHEST),
              (void *[]){&job.m, &job.n, &job.rows, &job.columns, &job.factor, &job.adds, &arrays[0].at, &arrays[1].at});
}

static inline int scale_on_device(scaling job, lw_array arrays[2]) {
    lw_offload run;
    if (!lw_consider(&offer) || !lw_offload_begin(&run, &offer, arrays, 2, 0, 0)) return LW_DECLINED;
    for (lw_replay replay = {job.repeats + 1, {0}}; lw_goes_on(&replay);) launch_scale(job, arrays);
    if (job.meanwhile) job.meanwhile(arrays);
    return lw_offload_end(&run);
}

/* Returns whether the device did it. */
static inline int scale(scaling job) {
    lw_axis down = {job.rows, {0, job.m - 1}}, along = {job.columns, {0, job.n - 1}};
    lw_range offsets = lw_sum(lw_product(down.subscripts, (lw_range){job.rows, job.rows}),
                              lw_product(along.subscripts, (lw_range){job.columns, job.columns}));
    offsets.high += job.slack;
    lw_array arrays[] = {array_of(job.to, offsets, 8, job.adds, 1), array_of(job.from, offsets, 8, 1, 0)};
    if (job.fills) arrays[0].axes = 2, arrays[0].filled[0] = down, arrays[0].filled[1] = along;
    EXPECT(lw_enter(&site, 1));
    int result = scale_on_device(job, arrays);
    lw_call call;
    if (result == LW_DECLINED) {
        EXPECT(lw_begin(&call, &site, &arrays[0].span, 1, 0));
        scale_on_host(job);
        if (lw_end(&call)) return 0;
    }
    if (result != 1) scale_on_host(job), lw_original_done(&site);
    return result != LW_DECLINED;
}

static inline scaling vectors(double *to, const double *from, long n) {
    return (scaling){.to = to, .from = from, .m = 1, .n = n, .rows = n, .columns = 1, .factor = 2, .fills = 1};
}

static inline double *numbers(long count) {
    double *made = malloc((size_t)count * sizeof *made);
    for (long i = 0; i < count; i++) made[i] = (double)pick(1000);
    return made;
}

static inline double *copy_of(const double *original, long count) {
    return memcpy(malloc((size_t)count * sizeof *original), original, (size_t)count * sizeof *original);
}

static inline int are_same(const double *a, const double *b, long count) { return !memcmp(a, b, (size_t)count * sizeof *a); }
