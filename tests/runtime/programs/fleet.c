/* Several devices at once, each with a thread and a hold of its own. */
#include "offloads.h"

#include <pthread.h>

#include "exchanges.h"

#define MOST 4

static long setting(const char *name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

static int count;
static const void *holds[MOST];
static pthread_barrier_t barrier;
static void (*work)(int part);

static void meet(void) { pthread_barrier_wait(&barrier); }

static void *run_part(void *number) {
    int part = (int)(long)number;
    inner.use_device(part);
    holds[part] = inner.own_holdings();
    int state = lw_hold();
    meet();
    work(part);
    meet();
    lw_restore(state);
    return NULL;
}

static void on_every_device(void (*given)(int part)) {
    pthread_t threads[MOST];
    work = given;
    offer.insists = 1;
    count = inner.count_devices(TARGET);
    EXPECT(count > 1 && count <= MOST);
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (long n = 0; n < count; n++) pthread_create(&threads[n], NULL, run_part, (void *)n);
    for (int n = 0; n < count; n++) pthread_join(threads[n], NULL);
    pthread_barrier_destroy(&barrier);
}

static byte_range elements(const double *first, long length) { return (byte_range){first, first + length}; }

/* ---- Counting ---- */

CASE(counted) {
    if (setting("ASKED", 0)) lw_ask_for_devices(setting("ASKED", 0)), lw_ask_for_devices(1);
    int found = inner.count_devices(TARGET);
    EXPECT(inner.count_devices(TARGET) == found);
    printf("{\"present\": %d, \"devices\": [", inner.devices_present(TARGET));
    for (int n = 0; n < found; n++) {
        inner.use_device(n);
        printf("%s[%.17g, %ld]", n ? ", " : "", inner.device_speed(), inner.device_room());
    }
    puts("]}");
}

/* As a rank does. */
CASE(only_the_last) {
    offer.insists = 1;
    inner.use_device(inner.devices_present(TARGET) - 1);
    EXPECT(scale(vectors(numbers(1000), numbers(1000), 1000)));
}

CASE(a_hold_follows_its_thread) {
    double *v = numbers(1000), first = v[7];
    int state = lw_hold();
    for (int n = 0; n < 4; n++) {
        inner.use_device(n % 2);
        EXPECT(scale(vectors(v, v, 1000)));
    }
    lw_restore(state);
    EXPECT(v[7] == 16 * first);
}

/* ---- A stencil: inside the border, each element becomes the mean of those above and below ---- */

#define ROWS 101
#define WIDTH 200

static double *grids[2];

static void sweep(double **planes, long step, long first, long end, int (*by)(scaling)) {
    double *to = planes[1 - step % 2] + first * WIDTH + 1, *from = planes[step % 2] + first * WIDTH + 1;
    by((scaling){to, from - WIDTH, end - first, WIDTH - 2, WIDTH, 1, 0.5, 0, 1, 0, 0, NULL});
    by((scaling){to, from + WIDTH, end - first, WIDTH - 2, WIDTH, 1, 0.5, 1, 1, 0, 0, NULL});
}

static int on_host(scaling job) { return scale_on_host(job), 1; }

static long first_row(int part) { return 1 + (ROWS - 2) * part / count; }
static double *row_of(long step, long row) { return grids[step % 2] + row * WIDTH + 1; }

static void sweep_share(int part) {
    long first = first_row(part), end = first_row(part + 1), halo[] = {first - 1, end}, edge[] = {first, end - 1};
    long bytes = (WIDTH - 2) * 8, passes = setting("PASSES", 0);
    for (long step = 0; step < setting("STEPS", 6); step++) {
        for (int side = 0; side < 2 && step; side++) {
            int other = part + 2 * side - 1;
            if (other < 0 || other == count) continue;
            if (passes) inner.pass_from(holds[other], (byte_range[]){elements(row_of(step, halo[side]), WIDTH - 2)}, 1);
            else inner.publish((char *)row_of(step, edge[side]), bytes);
            inner.outdate((char *)row_of(step + 1, halo[side]), passes * bytes);
            inner.outdate((char *)row_of(step, halo[side]), !passes * bytes);
        }
        meet();
        sweep(grids, step, first, end, scale);
        meet();
    }
}

CASE(stencil) {
    double *model[2];
    for (int n = 0; n < 2; n++) model[n] = copy_of(grids[n] = numbers(ROWS * WIDTH), ROWS * WIDTH);
    for (long step = 0; step < setting("STEPS", 6); step++) sweep(model, step, 1, ROWS - 1, on_host);
    on_every_device(sweep_share);
    EXPECT(are_same(grids[0], model[0], ROWS * WIDTH) && are_same(grids[1], model[1], ROWS * WIDTH));
}

/* ---- Scattered entries: each part doubles its share, and then needs every 16th entry of the next ---- */

#define SHARE 320000L
#define ENTRIES (SHARE / 16)

static double *entries, *seen;

static void use_entries(int part) {
    double *own = entries + part * SHARE, *next = entries + (part + 1) % count * SHARE;
    byte_range *given = malloc(2 * ENTRIES * sizeof *given), *needed = given + ENTRIES;
    for (long n = 0; n < ENTRIES; n++) given[n] = elements(own + 16 * n, 1), needed[n] = elements(next + 16 * n, 1);
    scaling doubling = vectors(own, own, SHARE);
    doubling.factor = doubling.adds = 1, doubling.fills = (int)setting("FILLS", 1);
    for (long step = 0; step < setting("STEPS", 2); step++) {
        EXPECT(scale(doubling));
        inner.publish_all(given, ENTRIES);
        meet();
        inner.outdate_all(needed, ENTRIES);
        EXPECT(scale((scaling){seen + part * SHARE, next, 1, ENTRIES, 0, 16, 1, 1, 1, 0, 0, NULL}));
        meet();
    }
}

CASE(scattered) {
    double *first = copy_of(entries = numbers(MOST * SHARE), MOST * SHARE), growth = 1 << setting("STEPS", 2);
    seen = calloc(MOST * SHARE, 8);
    on_every_device(use_entries);
    for (long i = 0; i < count * SHARE; i++) {
        EXPECT(entries[i] == growth * first[i]);
        EXPECT(seen[i] == (i % 16 ? 0 : (2 * growth - 2) * first[(i + SHARE) % (count * SHARE)]));
    }
}

/* ---- Odd bytes, of what was filled and of what is compared, alone and in a packet ---- */

CASE(single_bytes) {
    for (int variant = 0; variant < 8; variant++) {
        long length = variant & 4 ? 20000 : 1000, ranges = variant & 2 ? 40 : 1;
        double *to = calloc((size_t)length, 8), *from = numbers(length);
        for (long i = 0; i < length; i++) from[i] = (1 + 3 * from[i]) / 3000.7;
        char *bytes = (char *)to, *expected = calloc((size_t)length, 8), *doubled = calloc((size_t)length, 8);
        byte_range shown[40], changed[40];
        scaling job = vectors((double *)doubled, from, length);
        scale_on_host(job);
        job.to = to, job.fills = variant & 1;
        int state = lw_hold();
        EXPECT(scale(job));
        for (long n = 0; n < ranges; n++) {
            shown[n] = (byte_range){bytes + 100 * n + 3, bytes + 100 * n + 14};
            changed[n] = (byte_range){bytes + 100 * n + 9, bytes + 100 * n + 21};
            memcpy(expected + 100 * n + 3, doubled + 100 * n + 3, 11);
        }
        inner.publish_all(shown, ranges);
        EXPECT(are_same(to, (double *)expected, length));
        inner.outdate_all(changed, ranges);
        for (long n = 0; n < ranges; n++) memset(bytes + 100 * n + 9, 1, 12);
        if (variant & 4) EXPECT(scale(vectors(numbers(length), to, length)));
        for (long n = 0; n < ranges; n++) memset(bytes + 100 * n + 3, 2, 18), memset(doubled + 100 * n + 3, 2, 18);
        lw_restore(state);
        EXPECT(are_same(to, (double *)doubled, length));
    }
}

/* ---- Boxes that interleave, and more of them than a mirror can list ---- */

CASE(interleaved_boxes) {
    double *to = numbers(1000), *from = numbers(1000);
    scaling even = {to, from, 1, 500, 0, 2, 2, 0, 1, 0, 0, NULL}, odd = {to + 1, from + 1, 1, 500, 0, 2, 2, 0, 1, 0, 0, NULL};
    int state = lw_hold();
    EXPECT(scale(even) && scale(odd));
    inner.outdate((char *)(to + 100), 80);
    EXPECT(scale(even));
    for (long i = 101; i < 110; i += 2) to[i] = -7;
    lw_restore(state);
    for (long i = 0; i < 1000; i++) EXPECT(to[i] == (i / 10 == 10 && i % 2 ? -7 : 2 * from[i]));
}

/* Each kernel writes just what its device had there, while the host has something else. */
CASE(many_boxes) {
    double *from = numbers(2000), *to = numbers(2000);
    scale_on_host(vectors(to, from, 2000));
    int state = lw_hold();
    EXPECT(scale(vectors(numbers(2000), to, 2000)));
    for (long first = 0; first < 2000; first += 100) {
        inner.outdate((char *)(to + first), 400);
        memset(to + first, 1, 400);
        EXPECT(scale(vectors(to + first, from + first, 50)));
    }
    lw_restore(state);
    for (long i = 0; i < 2000; i++) EXPECT(to[i] == 2 * from[i]);
}

/* ---- Routines ---- */

static void multiply(int part) {
    enum { N = 40 };
    double *a = numbers(N * N), *c = calloc(N * N, 8), sum = 0;
    lw_array arrays[] = {array_of(c, (lw_range){0, N * N - 1}, 8, 1, 1), array_of(a, (lw_range){0, N * N - 1}, 8, 1, 0)};
    lw_offer with_routines = offer;
    lw_offload run;
    with_routines.routines = &kernels;
    EXPECT(lw_consider(&with_routines) && lw_offload_begin(&run, &with_routines, arrays, 2, 0, 0));
    lw_matrix operand = {arrays[1].at, 1, N, NULL};
    EXPECT(lw_device_dgemm(N, N, N, part + 1, operand, operand, (lw_matrix){arrays[0].at, 1, N, NULL}, NULL));
    EXPECT(lw_offload_end(&run) == 1);
    inner.publish((char *)c, 8);
    for (long k = 0; k < N; k++) sum += a[k * N] * a[k];
    EXPECT(c[0] == (part + 1) * sum);
}

CASE(products) { on_every_device(multiply); }

/* ---- Random kernels under a directory that knows each element, against the same on the host alone ----
 *
 * In a phase, all parts read one half of the memory, and write elements of the other that no two of them share.
 */

static long size;
static double *real, *model;
static signed char *writer;     /* the part that wrote it last, or -1 */
static unsigned char *is_known; /* a bit for each part that has its latest value, or would get that from the host */
static unsigned char *is_read, *is_written; /* a bit for each part, in this phase */
static struct { scaling job; long way, look; } plans[MOST];
static long direct_bytes;

#define FOR_EACH_ELEMENT(at, job) \
    for (long i = 0, at; i < (job).m * (job).n && (at = i / (job).n * (job).rows + i % (job).n * (job).columns, 1); i++)

/* Returns 0, having done nothing, if it would write what another part does. Half of the kernels have a usual shape. */
static int plan_kernel(int part, long phase, int is_usual) {
    long half = size / 2, most = pick(4) ? half / count : 60, m = pick(2) ? 1 : 1 + pick(20), n = 1 + pick(most / m + 1);
    long columns = pick(3) ? 1 : 1 + pick(3), rows = n * columns + pick(2) * pick(9);
    if (is_usual) m = columns = 1, rows = n = half / count;
    long reach = (m - 1) * rows + (n - 1) * columns + 1;
    if (reach >= half) return 0;
    long to = phase % 2 * half + (is_usual ? part * n : pick(half - reach));
    long from = (1 - phase % 2) * half + pick(half - reach);
    scaling job = {model + to, model + from, m, n, rows, columns, pick(2) ? 1 : 0.5, !pick(3), !!pick(4), 0, 0, NULL};
    FOR_EACH_ELEMENT(at, job)
        if (is_written[to + at]) return 0;
    FOR_EACH_ELEMENT(at, job) {
        is_written[to + at] = (unsigned char)(1 << part);
        is_read[from + at] |= (unsigned char)(1 << part);
        job.fills &= job.from[at] >= 0;
    }
    scale_on_host(job);
    job.to = real + to, job.from = real + from;
    plans[part].job = job;
    return 1;
}

static void plan_phase(long phase) {
    for (long i = 0; i < size; i++) {
        is_known[i] = is_written[i] ? is_written[i] : is_known[i] | is_read[i];
        if (is_written[i]) writer[i] = (signed char)__builtin_ctz(is_written[i]);
        is_read[i] = is_written[i] = 0;
    }
    int is_usual = (int)pick(2);
    for (int part = 0; part < count; part++) {
        while (!plan_kernel(part, phase, is_usual)) {}
        plans[part].way = pick(30);
        plans[part].look = pick(size);
    }
}

typedef int element_test(long i, int part, int other);

static int is_needed_from(long i, int part, int other) {
    return writer[i] == other && (is_read[i] | is_written[i]) & ~is_known[i] & 1 << part;
}

static int is_overwritten_by(long i, int part, int other) { return is_written[i] >> other & is_known[i] >> part & 1; }

static long ranges_where(element_test *test, int part, int other, byte_range *found) {
    long made = 0;
    for (long i = 0; i < size; i++)
        if (!test(i, part, other)) continue;
        else if (made && found[made - 1].end == real + i) found[made - 1].end = real + i + 1;
        else found[made++] = elements(real + i, 1);
    return made;
}

/* Now and then it declines, or the host does the work and says so, or its mirrors all go. */
static void run_plan(int part) {
    scaling job = plans[part].job;
    unsigned long bytes = (unsigned long)((job.m - 1) * job.rows + (job.n - 1) * job.columns + 1) * 8;
    long way = plans[part].way;
    if (way == 0) lw_decline(&offer, "a guard");
    if (way == 1 || way == 2) lw_touch(job.to, bytes, 1), lw_touch(job.from, bytes, 0);
    if (way == 3) lw_restore(lw_pause(0));
    if (way == 4 || way == 5) lw_touch(real + plans[part].look, 8, 0);
    if (way < 3) scale_on_host(job);
    else scale(job);
}

static void follow_directory(int part) {
    byte_range *ranges = malloc((size_t)size * sizeof *ranges);
    for (long phase = 0; phase < 30; phase++) {
        if (!part) plan_phase(phase);
        meet();
        for (int other = 0; other < count; other++) {
            long found = ranges_where(is_needed_from, part, other, ranges);
            __atomic_fetch_add(&direct_bytes, inner.pass_from(holds[other], ranges, found), __ATOMIC_RELAXED);
        }
        meet();
        for (int other = 0; other < count; other++)
            if (other != part) inner.outdate_all(ranges, ranges_where(is_overwritten_by, part, other, ranges));
        meet();
        run_plan(part);
        meet();
    }
    free(ranges);
}

CASE(random_phases) {
    for (long round = 0; round < setting("ROUNDS", 8); round++) {
        size = round % 4 == 3 ? 60000 : round % 2 ? 1200 : 9000;
        model = numbers(size);
        for (long i = 0; round % 3 == 1 && i < size; i += 1 + pick(size / 4)) model[i] = -1;
        real = memcpy(setting("PINNED", 0) ? lw_pinned(size * 8) : malloc((size_t)size * 8), model, (size_t)size * 8);
        writer = memset(malloc((size_t)size), -1, (size_t)size);
        is_known = memset(malloc((size_t)size), 255, (size_t)size);
        is_read = calloc((size_t)size, 1), is_written = calloc((size_t)size, 1);
        on_every_device(follow_directory);
        EXPECT(are_same(real, model, size) && !lw_held && !lw_holds);
    }
    printf("{\"direct_bytes\": %ld}\n", direct_bytes);
}

/* ---- Errors ---- */

static void scale_without_hold(int part) {
    int state = lw_pause(1);
    for (int call = 0; call < 3; call++) {
        double *to = numbers(1000), *from = numbers(1000);
        EXPECT(scale(vectors(to, from, 1000)) == (part != setting("FAILING_CARD", 0) || !call) && to[9] == 2 * from[9]);
    }
    lw_restore(state);
}

CASE(one_device_fails) { on_every_device(scale_without_hold); }
