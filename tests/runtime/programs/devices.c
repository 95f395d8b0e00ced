/* Kernels on a device, and holds. */
#include "offloads.h"

#include <fenv.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define N 100000L

static long setting(const char *name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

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
        double *real = numbers(size), *model = copy_of(real, size);
        int state = round % 5 ? lw_hold() : lw_pause(1);
        for (int step = 0; step < 40; step++) random_step(real, model, size);
        lw_restore(state);
        EXPECT(are_same(real, model, size) && !lw_held && !lw_holds);
        free(real), free(model);
    }
}
