/* Kernels on a device, and holds. */
#include "offloads.h"

#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define N 100000L

static long setting(const char *name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

/* Runs the job on the device, and a copy of it on the host. */
static void expect_as_on_host(scaling job, long count) {
    scaling model = job;
    model.to = copy_of(job.to, count);
    scale_on_host(model);
    EXPECT(scale(job) && are_same(job.to, model.to, count));
    free(model.to);
}

static double *pages(long count) {
    return mmap(NULL, (size_t)count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* ---- One kernel ---- */

CASE(once) {
    double *from = numbers(N), *to = numbers(N);
    scaling job = vectors(to, from, N);
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    scale(job);
    EXPECT(errno == EDOM && (fetestexcept(FE_ALL_EXCEPT) & ~FE_INEXACT) == FE_DIVBYZERO);
    for (long i = 0; i < N; i++) EXPECT(to[i] == 2 * from[i]);
}

CASE(twice) { once(), once(); }

CASE(larger_than_the_ring_and_the_mask) {
    long count = 9000001;
    double *from = numbers(count);
    scaling job = vectors(calloc((size_t)count, 8), from, count);
    expect_as_on_host(job, count);
    from[0] = from[8388543] = from[8388544] = from[count - 2] = -1;
    job.fills = 0, job.factor = 3;
    expect_as_on_host(job, count);
}

CASE(read_only_gaps) {
    for (int variant = 0; variant < 4; variant++) {
        long rows = variant & 2 ? 200 : 2;
        double *to = pages(2 * rows);
        for (long i = 0; i < rows; i++) mprotect(to + 1024 * i + 512, 4096, PROT_READ);
        expect_as_on_host((scaling){to, numbers(1024 * rows), rows, 512, 1024, 1, 2, 0, variant & 1, 512, 0, NULL}, 1024 * rows);
    }
}

static void write_between(lw_array *arrays) { ((double *)arrays[0].base)[1] = -5; }

CASE(gaps_that_another_thread_writes) {
    for (int variant = 0; variant < 6; variant++) {
        long count = variant < 2 ? 10 : variant < 4 ? 1000 : N;
        double *to = numbers(2 * count), *from = numbers(2 * count);
        EXPECT(scale((scaling){to, from, 1, count, 0, 2, 2, 0, variant & 1, 0, 0, write_between}));
        EXPECT(to[1] == -5 && to[2] == 2 * from[2]);
    }
}

CASE(single_bytes) {
    static lw_function kernel = {&kernels, "raise_bytes", "88p", NULL};
    for (long count = 10, step = 3; count <= N; count *= 100) {
        unsigned char *bytes = calloc((size_t)(count * step + 1), 1);
        lw_array array = array_of(bytes + 1, (lw_range){0, (count - 1) * step}, 1, 1, 1);
        lw_offload run;
        EXPECT(lw_consider(&offer) && lw_offload_begin(&run, &offer, &array, 1, 0, 0));
        EXPECT((unsigned long)array.at % 16 == (unsigned long)array.base % 16);
        lw_launch(&kernel, lw_spread(count, 1, 1, 7), (void *[]){&count, &step, &array.at});
        bytes[2] = 9;
        EXPECT(lw_offload_end(&run) == 1);
        for (long i = 0; i <= count * step; i++) EXPECT(bytes[i] == (i == 2 ? 9 : i % step == 1));
    }
}

CASE(overshoot) {
    for (long count = 1; count < 1000; count *= 16) {
        double *from = pages(count + 1), *to = numbers(512 * (count + 1));
        mprotect(from + 512 * count, 4096, PROT_NONE);
        scaling job = vectors(to, from, 512 * count);
        job.slack = 1;
        EXPECT(!scale(job) && to[0] == 0);
    }
}

static int raise_triangle(double **table, long first, long last) {
    static lw_function kernel = {&kernels, "raise_triangle", "888p", NULL};
    lw_rows rows = {table, 1, {first, last}, {1, last}, {LW_LOWEST, 0}, {LW_LOWEST, LW_HIGHEST}, 1, 0};
    lw_array array = {.span = lw_span_of_rows("a", &rows, 8, LW_DOUBLE, 1), .reads = 1};
    lw_offload run;
    if (!lw_consider(&offer) || !lw_offload_begin(&run, &offer, &array, 1, 0, 0)) return 0;
    lw_launch(&kernel, lw_spread(last, last - first + 1, 1, LW_HIGHEST), (void *[]){&first, &last, &array.pitch, &array.at});
    return lw_offload_end(&run) == 1;
}

CASE(rows_of_a_table) {
    for (long last = 9; last < 1000; last *= 10) {
        double **table = calloc((size_t)last + 1, sizeof *table), *ones = numbers(last + 1);
        for (long i = last; i >= 2; i--) table[i] = calloc((size_t)i + 1, 8);
        for (long j = 0; j <= last; j++) ones[j] = 1;
        int state = lw_hold();
        EXPECT(scale(vectors(table[last], ones, last + 1)) && raise_triangle(table, 2, last));
        lw_restore(state);
        for (long i = 2; i <= last; i++)
            for (long j = 0; j <= i; j++) EXPECT(table[i][j] == (j ? 1000 * i + j : 0) + 2 * (i == last));
        table[3] = table[4];
        EXPECT(!raise_triangle(table, 2, last));
    }
}

CASE(statements_on_the_host) {
    for (int variant = 0; variant < 6; variant++) {
        long count = variant < 2 ? 10 : variant < 4 ? 1000 : N;
        double *to = calloc((size_t)count, 8), *from = numbers(count), three = 3;
        scaling job = {to, from, 1, count, 0, 1, 1, 1, 0, 0, 0, NULL};
        lw_array arrays[] = {array_of(to, (lw_range){0, count - 1}, 8, 1, 1), array_of(from, (lw_range){0, count - 1}, 8, 1, 0)};
        lw_offload run;
        int state = variant & 1 ? lw_hold() : lw_pause(1);
        EXPECT(lw_consider(&offer) && lw_offload_begin(&run, &offer, arrays, 2, 1000, 1000) && run.call.scratch);
        launch_scale(job, arrays);
        lw_write(run.scratch + 8, &three, 8);
        EXPECT(LW_FETCH(double, run.scratch + 8) == 3 && LW_FETCH(double, arrays[0].at + 16) == from[2]);
        lw_download(&arrays[0]);
        EXPECT(are_same(to, from, count));
        to[3] = 2 * from[3];
        lw_upload(&arrays[0]);
        job.factor = -1;
        launch_scale(job, arrays);
        EXPECT(!lw_has_failed() && lw_offload_end(&run) == 1);
        lw_restore(state);
        for (long i = 0; i < count; i++) EXPECT(to[i] == (i == 3 ? from[3] : 0));
    }
}

CASE(replay) {
    expect_as_on_host((scaling){numbers(100), numbers(100), 1, 100, 0, 1, 1, 1, 0, 0, 1002, NULL}, 100);
}

static void expect_sound(lw_grid grid, long most_groups) {
    EXPECT(grid.threads[0] * grid.threads[1] * grid.threads[2] <= LW_GROUP && grid.threads[2] <= 64);
    EXPECT(lw_groups_in(grid) <= most_groups && grid.groups[1] < 65536 && grid.groups[2] < 65536);
    for (int i = 0; i < 3; i++) EXPECT(grid.groups[i] > 0 && __builtin_popcount((unsigned)grid.threads[i]) == 1);
}

CASE(grids) {
    static const long sizes[] = {-1, 0, 1, 3, 31, 100, 700, 70000, 1L << 40};
    lw_offload run;
    EXPECT(lw_consider(&offer) && lw_offload_begin(&run, &offer, NULL, 0, 0, 0));
    for (int n = 0; n < 9 * 9 * 9 * 2; n++) {
        long x = sizes[n % 9], y = sizes[n / 9 % 9], z = sizes[n / 81 % 9], most = n < 729 ? 100 : LW_HIGHEST;
        lw_grid teams = lw_teams(x, y, z, most);
        expect_sound(lw_spread(x, y, z, most), most);
        expect_sound(teams, most);
        EXPECT(teams.groups[0] == 1);
        EXPECT(teams.threads[0] <= (TARGET == LW_CUDA ? 32 : 1) || teams.threads[1] * teams.threads[2] == 1);
    }
    EXPECT(lw_offload_end(&run) == 1);
}

/* ---- Declining ---- */

static void abandon(lw_array *arrays) { (void)arrays, lw_abandon("a test of abandoning"); }

CASE(abandoned) {
    double *to = calloc(N, 8), *from = numbers(N);
    scaling job = {to, from, 1, N, 0, 1, 1, 1, 0, 0, 0, NULL}, failing = job;
    failing.meanwhile = abandon;
    int state = lw_hold();
    EXPECT(!scale(failing) && scale(job) && scale(job));
    lw_restore(state);
    for (long i = 0; i < N; i++) EXPECT(to[i] == 3 * from[i]);
}

CASE(rounding_upwards) {
    fesetround(FE_UPWARD);
    EXPECT(!scale(vectors(numbers(N), numbers(N), N)));
}

CASE(forked) {
    scaling job = vectors(numbers(N), numbers(N), N);
    int state = lw_hold(), status;
    EXPECT(scale(job));
    lw_pause(0);
    if (!fork()) {
        EXPECT(!scale(job) && !lw_held);
        exit(0);
    }
    EXPECT(wait(&status) > 0 && status == 0);
    lw_restore(state);
}

static volatile int signals;
static void count_signal(int number) { signals += number == SIGUSR1; }

CASE(own_signal_handlers) {
    signal(SIGUSR1, count_signal);
    offer.cost.work = 1e13;
    once();
    raise(SIGUSR1);
    EXPECT(signals == 1 && signal(SIGFPE, SIG_DFL) == SIG_DFL);
}

CASE(exit_early) { usleep((unsigned)setting("MICROSECONDS", 0)); }

static void scale_at_exit(void) { once(); }

CASE(kernel_at_exit) {
    atexit(scale_at_exit);
    once();
}

/* ---- Holds ---- */

/* Each step reads all of one array, and writes the inside of the other. */
CASE(swapped_buffers) {
    double *real[] = {numbers(N), numbers(N)}, *model[] = {copy_of(real[0], N), copy_of(real[1], N)};
    int state = lw_hold();
    for (int step = 0; step < 20; step++) {
        scaling job = {model[step % 2] + 1001, model[1 - step % 2] + 1001, 98, 998, 1000, 1, 2, 0, 1, 0, 0, NULL};
        scale_on_host(job);
        job.to = real[step % 2] + 1001, job.from = real[1 - step % 2] + 1001;
        lw_array arrays[] = {array_of(job.to, (lw_range){0, 97997}, 8, 0, 1), array_of(job.from, (lw_range){-1001, 98998}, 8, 1, 0)};
        arrays[0].axes = 2, arrays[0].filled[0] = (lw_axis){1, {0, 997}}, arrays[0].filled[1] = (lw_axis){1000, {0, 97}};
        EXPECT(scale_on_device(job, arrays) == 1 && lw_held == 2 && lw_holds == 1);
        lw_touch(job.to, 8, 1);
        EXPECT(job.to[0]++ == model[step % 2][1001]++);
    }
    lw_restore(state);
    EXPECT(are_same(real[0], model[0], N) && are_same(real[1], model[1], N));
}

CASE(copies_stay_on_the_device) {
    double *a = numbers(N), *b = numbers(N), *first = copy_of(a, N);
    int state = lw_hold();
    for (int step = 0; step < 10; step++) {
        lw_held_fill(b, 0, N * 8);
        EXPECT(scale((scaling){b, a, 1, N, 0, 1, 2, 1, 1, 0, 0, NULL}));
        lw_held_copy(a, b, N * 8);
    }
    lw_restore(state);
    for (long i = 0; i < N; i++) EXPECT(a[i] == 1024 * first[i]);
}

CASE(the_stack_is_never_held) {
    double local[1000], *from = numbers(1000), *few = numbers(8);
    int state = lw_hold();
    EXPECT(scale(vectors(local, from, 1000)) && are_same(&(double){2 * from[999]}, local + 999, 1));
    EXPECT(scale(vectors(few, from, 8)) && few[7] == 2 * from[7] && lw_held == 1);
    lw_restore(state);
}

CASE(jump_out_of_a_pause) {
    static jmp_buf outside;
    static double to[N], from[N] = {1};
    if (!setjmp(outside)) {
        lw_hold();
        EXPECT(scale(vectors(to, from, N)));
        lw_pause(0);
        longjmp(outside, 1);
    }
    from[0] = to[0];
    int state = lw_hold();
    EXPECT(scale(vectors(to, from, N)));
    lw_restore(state);
    from[0] = to[0];
    EXPECT(scale(vectors(to, from, N)) && to[0] == 8 && !lw_held);
}

/* Returns whether the inspector had to run. */
static int inspect_and_scale(double *to, double *from, long key) {
    lw_array arrays[] = {array_of(to, (lw_range){0, N - 1}, 8, 1, 1), array_of(from, (lw_range){0, N - 1}, 8, 1, 0)};
    lw_offload run;
    long seen = -1;
    arrays[1].inspected = 1;
    EXPECT(lw_consider(&offer));
    int inspects = !lw_recall(&offer, &key, 1, &seen, 1);
    if (inspects) seen = (long)from[key];
    EXPECT(lw_offload_begin(&run, &offer, arrays, 2, 0, 0) && lw_offload_end(&run) == 1);
    lw_touch(from + key, 8, 0);
    EXPECT(seen == (long)from[key]);
    return inspects;
}

CASE(inspections) {
    double *to = numbers(N), *from = numbers(N);
    EXPECT(inspect_and_scale(to, from, 5) && inspect_and_scale(to, from, 5));
    int state = lw_hold();
    EXPECT(inspect_and_scale(to, from, 5) && !inspect_and_scale(to, from, 5));
    EXPECT(inspect_and_scale(to, from, 6) && !inspect_and_scale(to, from, 5));
    lw_touch(from + 5, 8, 1);
    from[5]++;
    EXPECT(inspect_and_scale(to, from, 5) && !inspect_and_scale(to, from, 5));
    EXPECT(scale(vectors(from, to, N)) && inspect_and_scale(to, from, 5));
    EXPECT(inspect_and_scale(from, from, 7) && inspect_and_scale(from, from, 7));
    lw_restore(state);
}

/* Each pair of arrays fits under the test's limit on memory, but no two pairs do. */
CASE(a_hold_makes_room) {
    double *arrays[] = {numbers(N), numbers(N), numbers(N), numbers(N)}, first = arrays[0][9];
    int state = lw_hold();
    for (int n = 0; n < 3; n++) EXPECT(scale(vectors(arrays[n + 1], arrays[n], N)));
    lw_restore(state);
    EXPECT(arrays[3][9] == 8 * first);
}

static void *hold_and_scale(void *unused) {
    double *to = calloc(N, 8), *from = numbers(N);
    int state = lw_hold();
    for (int step = 0; step < 20; step++) EXPECT(scale((scaling){to, from, 1, N, 0, 1, 1, 1, step & 1, 0, 0, NULL}));
    lw_restore(state);
    for (long i = 0; i < N; i++) EXPECT(to[i] == 20 * from[i]);
    return unused;
}

CASE(several_threads) {
    pthread_t threads[4];
    for (int n = 0; n < 4; n++) pthread_create(&threads[n], NULL, hold_and_scale, NULL);
    for (int n = 0; n < 4; n++) pthread_join(threads[n], NULL);
}

/* ---- The choice ---- */

/* Prints `d` for each call on the device, and `c` for the others. With DROPS, the host overwrites the arrays between them. */
CASE(choices) {
    scaling job = vectors(numbers(N), numbers(N), N);
    offer.cost.work = (double)setting("FIRST_WORK", 0);
    if (offer.cost.work) scale(job);
    int state = setting("HOLDS", 0) ? lw_hold() : lw_pause(1);
    offer.cost.work = (double)setting("WORK", 0);
    for (long call = 0; call < setting("CALLS", 1); call++) {
        putchar(scale(job) ? 'd' : 'c');
        if (setting("DROPS", 0)) lw_touch(job.to, N * 8, 1), lw_touch(job.from, N * 8, 1);
    }
    lw_restore(state);
}

/* ---- Streams ---- */

#define PLANE 40000L

/* In pinned memory if PINNED is set. */
static double *frames_of_numbers(long count) {
    double *plain = numbers(count);
    if (!setting("PINNED", 0)) return plain;
    double *pinned = memcpy(lw_pinned(count * 8), plain, (size_t)count * 8);
    EXPECT((unsigned long)pinned % 64 == 0);
    free(plain);
    return pinned;
}

static void free_frames(double *frames) { setting("PINNED", 0) ? lw_unpin(frames) : free(frames); }

/* Each frame of `in` goes through a temporary to `out`, reading WINDOW frames at once. */
CASE(frames) {
    long count = setting("FRAMES", 20), window = setting("WINDOW", 1) * PLANE;
    double *in = frames_of_numbers(count * PLANE + window), *out = frames_of_numbers(count * PLANE);
    int outer = lw_hold();
    double *between = malloc((size_t)window * 8);
    lw_allocated(between, (size_t)window * 8);
    int state = lw_stream();
    for (long t = 0; t < count; t++) {
        lw_next_frame();
        EXPECT(scale(vectors(between, in + t * PLANE, window)));
        EXPECT(scale(vectors(out + t * PLANE, between + window - PLANE, PLANE)));
    }
    lw_restore(state);
    lw_freeing(between), free(between);
    lw_restore(outer);
    for (long i = 0; i < count * PLANE; i++) EXPECT(out[i] == 4 * in[i + window - PLANE]);
    free_frames(in), free_frames(out);
}

/* The host overwrites each frame as soon as its kernel is queued, and kernels read results that are LAG frames old. */
CASE(frames_that_are_used_again) {
    long count = 14, lag = setting("LAG", 3);
    double *in = frames_of_numbers(count * PLANE), *out = frames_of_numbers(count * PLANE);
    double *expected = copy_of(out, count * PLANE);
    int state = lw_stream();
    for (long t = lag; t < count; t++) {
        lw_next_frame();
        scaling adding = vectors(expected + t * PLANE, expected + (t - lag) * PLANE, PLANE);
        adding.adds = 1;
        scale_on_host(vectors(adding.to, in + t * PLANE, PLANE)), scale_on_host(adding);
        adding.to = out + t * PLANE, adding.from = out + (t - lag) * PLANE;
        EXPECT(scale(vectors(adding.to, in + t * PLANE, PLANE)) && scale(adding));
        lw_touch(in + t * PLANE + 5, 8, 1);
        in[t * PLANE + 5] = 1e6;
    }
    lw_restore(state);
    EXPECT(are_same(out, expected, count * PLANE));
}

/* No result leaves with the frames. With a WINDOW of 2, the host overwrites each frame that it has slid past. */
CASE(frames_that_are_only_read) {
    long count = 14, window = setting("WINDOW", 1) * PLANE;
    double *in = frames_of_numbers(count * PLANE + window), *total = numbers(window), *expected = copy_of(total, window);
    int state = lw_stream();
    for (long t = 0; t < count; t++) {
        scaling job = vectors(expected, in + t * PLANE, window);
        job.adds = 1;
        scale_on_host(job);
        job.to = total;
        lw_next_frame();
        EXPECT(scale(job));
        if (t && window > PLANE) lw_touch(job.from - 1, 8, 1), in[t * PLANE - 1] = 1e6;
    }
    lw_restore(state);
    EXPECT(are_same(total, expected, window));
}

static void overwrite_target(lw_array *arrays) {
    if (!lw_has_failed()) *(double *)arrays[0].base = 1e6;
}

CASE(a_statement_on_the_host_waits_for_pinned_memory) {
    double *v = frames_of_numbers(PLANE), first = v[0];
    scaling job = vectors(v, v, PLANE);
    job.meanwhile = overwrite_target;
    EXPECT(scale(job) && v[0] == 2 * first);
}

CASE(many_temporaries) {
    double *blocks[64], *in = numbers(PLANE), *out = numbers(PLANE), *last = in;
    int state = lw_hold();
    for (int n = 0; n < 64; n++) lw_allocated(blocks[n] = malloc(PLANE * 8), PLANE * 8);
    for (int n = 0; n < 64; last = blocks[n++]) EXPECT(scale(vectors(blocks[n], last, PLANE)));
    EXPECT(scale(vectors(out, last, PLANE)));
    for (int n = 0; n < 64; n++) lw_freeing(blocks[n]), free(blocks[n]);
    lw_restore(state);
    EXPECT(out[7] == in[7] * 0x1p65);
}

/* The last frame's bounds reach into a page that was there when the stream began. */
CASE(a_stream_that_overshoots) {
    long count = 8, plane = 8 * 512;
    double *in = pages(8 * count + 1), *out = numbers(count * plane + 512);
    int state = lw_stream();
    for (long t = 0; t < count; t++) {
        scaling job = vectors(out + t * plane, in + t * plane, plane);
        job.slack = 512;
        if (t == count - 1) munmap(in + count * plane, 4096);
        lw_next_frame();
        EXPECT(scale(job) == (t < count - 1));
    }
    lw_restore(state);
}

/* Prints where one frame of this much WORK runs, once the device has started. */
CASE(overlap_counts) {
    double *in = frames_of_numbers(PLANE), *out = frames_of_numbers(PLANE);
    offer.cost.work = 1e13;
    EXPECT(scale(vectors(out, in, PLANE)));
    offer.cost.work = (double)setting("WORK", 0);
    int state = setting("STREAMS", 0) ? lw_stream() : lw_pause(1);
    putchar(scale(vectors(out, in, PLANE)) ? 'd' : 'c');
    lw_restore(state);
}

/* ---- A random program of kernels, uses by the host and holds, against the same on the host alone ---- */

static scaling random_scaling(double *memory, long size) {
    for (;;) {
        long most = pick(3) ? size / 3 : pick(2) ? 20 : 2000, m = pick(2) ? 1 : 1 + pick(30), n = 1 + pick(most / m + 1);
        long columns = pick(3) ? 1 : 1 + pick(3), rows = pick(8) ? n * columns + pick(2) * pick(9) : 1;
        if (rows == 1) columns = m + pick(2);
        long reach = (m - 1) * rows + (n - 1) * columns + 1, slack = pick(2) * pick(40);
        if (2 * (reach + slack) >= size) continue;
        long to = pick(size - reach - slack), from = pick(4) ? pick(size - reach - slack) : to;
        if (pick(2)) to -= to % (size / 3), from -= from % (size / 3);
        if (from != to && labs(from - to) < reach) continue;
        if (!pick(6)) to += (m - 1) * rows, from += (m - 1) * rows, rows = -rows;
        return (scaling){memory + to, memory + from, m, n, rows, columns, pick(2) ? 1 : 0.5, (int)pick(2), (int)pick(2),
                         slack, 0, NULL};
    }
}

static int has_negative_source(scaling job) {
    for (long i = 0; i < job.m * job.n; i++)
        if (job.from[i / job.n * job.rows + i % job.n * job.columns] < 0) return 1;
    return 0;
}

static void random_step(double *real, double *model, long size) {
    long count = pick(4) ? 1 + pick(8) : 1 + pick(size / 2), at = pick(size - count), other = pick(size - count);
    size_t bytes = (size_t)count * sizeof *real;
    int choice = (int)pick(40), state;
    if (choice < 20) {
        scaling job = random_scaling(model, size);
        job.fills &= !has_negative_source(job);
        scale_on_host(job);
        job.to += real - model, job.from += real - model;
        double work = offer.cost.work;
        if (!pick(6)) offer.cost.work = 0;
        scale(job);
        offer.cost.work = work;
    } else if (choice < 26) {
        lw_touch(real + at, bytes, 0);
        EXPECT(are_same(real + at, model + at, count));
    } else if (choice < 32) {
        lw_touch(real + at, bytes, 1);
        lw_touch(real + other, bytes, 0);
        real[at] = model[at] = (double)pick(1000) - 100;
        real[at + count - 1] += 1, model[at + count - 1] += 1;
    } else if (choice < 36) {
        EXPECT(lw_held_copy(real + at, real + other, bytes) == real + at);
        memmove(model + at, model + other, bytes);
    } else if (choice < 38) {
        EXPECT(lw_held_fill(real + at, 0x40, bytes) == real + at);
        memset(model + at, 0x40, bytes);
    } else {
        state = lw_pause(choice & 1);
        EXPECT(are_same(real, model, size));
        if (choice & 1) real[at] = model[at] = 7;
        lw_restore(state);
    }
}

CASE(random_programs) {
    offer.cost.work = 1e13;
    for (long round = 0; round < setting("ROUNDS", 60); round++) {
        long size = round % 20 == 7 ? 2000000 : round % 2 ? 3000 : 40000;
        double *real = frames_of_numbers(size), *model = copy_of(real, size);
        int state = round % 5 ? lw_hold() : lw_pause(1);
        for (int step = 0; step < 40; step++) random_step(real, model, size);
        lw_restore(state);
        EXPECT(are_same(real, model, size) && !lw_held && !lw_holds);
        free_frames(real), free(model);
    }
}

/* Most steps stay near a frame that moves on. */
CASE(random_streams) {
    offer.cost.work = 1e13;
    for (long round = 0; round < setting("ROUNDS", 12); round++) {
        long plane = round % 2 ? 1200 : 9000, size = 40 * plane;
        double *real = frames_of_numbers(size), *model = copy_of(real, size);
        int state = lw_stream();
        for (long t = 0; t < 19; t++) {
            lw_next_frame();
            scaling job = vectors(model + (20 + t) * plane, model + t * plane, plane + !pick(4) * pick(plane));
            job.fills = !has_negative_source(job);
            scale_on_host(job);
            job.to += real - model, job.from += real - model;
            scale(job);
            while (!pick(2)) {
                long first = (20 * pick(2) + lw_max(t - pick(6), 0)) * plane;
                random_step(real + first, model + first, 2 * plane);
            }
        }
        lw_restore(state);
        EXPECT(are_same(real, model, size) && !lw_held && !lw_holds);
        free_frames(real), free(model);
    }
}

#ifdef PLUGIN
__attribute__((constructor)) static void scale_while_loading(void) { once(); }

int first(void) { return once(), 1; }
#endif
