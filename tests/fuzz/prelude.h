#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define AT2(m, stride, i, j) (m)[(i) * (stride) + (j)]
#define AT3(m, plane, stride, i, j, k) (m)[(i) * (plane) + (j) * (stride) + (k)]

/* The driver. Its counters are volatile, so that only the nests are optimised. */

/* Optimising the driver would take as long as optimising the nests. */
#define DRIVER __attribute__((optimize("O0"))) static

#ifndef __cplusplus
#define UNTYPED(p) (void *)(p)
#define PARTS(v, count) sizeof *(v), _Generic(*(v), float: 1, double: 1, default: 0), count
#endif
#define FILL(v, count, ...) fuzz_fill(v, PARTS(v, count), __VA_ARGS__)
#define SHOW(v, count) fuzz_show(#v, v, PARTS(v, count))
enum { IN_ORDER, REVERSED, SCATTERED, SHARED };

static unsigned long long fuzz_state = 1;
static char fuzz_rounding = 'n';

#ifndef FUZZ_ROUND
#define FUZZ_ROUND(way)
#endif
static void fuzz_begin(void) { FUZZ_ROUND(fuzz_rounding); }
static void fuzz_end(void) { FUZZ_ROUND('n'); }

static void fuzz_fill(void *v, int size, int real, long count, long low, long limit, int divisor, int ascending) {
    long total = 0;
    for (volatile long i = 0; i < count; i = i + 1) {
        fuzz_state = fuzz_state * 6364136223846793005ULL + 1442695040888963407ULL;
        long drawn = low + (long)(fuzz_state >> 33) % MAX(limit - low, 1), value = ascending ? total : drawn;
        total += drawn;
        if (real && size == 8) ((double *)v)[i] = (double)value / divisor;
        else if (real) ((float *)v)[i] = (float)value / divisor;
        else if (size == 8) ((long *)v)[i] = value;
        else if (size == 4) ((int *)v)[i] = (int)value;
        else if (size == 2) ((short *)v)[i] = (short)value;
        else ((char *)v)[i] = (char)value;
    }
}

static void *fuzz_rows(void *first, long rows, long bytes, int order) {
    void **table = (void **)malloc(rows * sizeof *table);
    for (volatile long i = 0; i < rows; i = i + 1) {
        long scattered = i % 2 ? rows - 1 - i / 2 : i / 2, shared = i == rows - 1 ? i / 2 : i;
        long places[] = {i, rows - 1 - i, scattered, shared};
        table[i] = (char *)first + bytes * places[order];
    }
    return table;
}

static void fuzz_integer(const char *name, long value) { printf("%s %ld\n", name, value); }

static void fuzz_real(const char *name, double value) {
    if (!isfinite(value)) printf("%s non-finite\n", name);
    else printf(FUZZ_BITS ? "%s %a\n" : "%s %.17e\n", name, value);
}

/* A line for every 64 elements: a sum that cannot cancel, and a hash of all that must match exactly. */
static void fuzz_show(const char *name, const void *v, int size, int real, long count) {
    double sum = 0;
    unsigned long long hash = 0;
    for (volatile long i = 0; i < count; i = i + 1) {
        double x = !real ? 0 : size == 8 ? ((const double *)v)[i] : ((const float *)v)[i];
        unsigned long long bits = 0;
        if (!isfinite(x)) bits = 1;
        else if (!real || FUZZ_BITS) memcpy(&bits, (const char *)v + i * size, size);
        if (isfinite(x)) sum += (fabs(x) + 0.375 * x) * (1 + i % 61 / 64.0);
        hash = (hash ^ hash >> 29 ^ bits) * 1099511628211ULL;
        if (i % 64 == 63 || i == count - 1) {
            printf("%s from %ld: %.17e %llu\n", name, i / 64 * 64, FUZZ_BITS ? 0 : sum, hash);
            sum = hash = 0;
        }
    }
}

/* With no arguments, runs every nest. Else the nest of that number, rounding as "up" or "down" says. */
static int fuzz_main(int argc, char **argv, void (*const *nests)(void), int count) {
    if (argc > 2) fuzz_rounding = argv[2][0];
    for (volatile int i = 0; i < count; i = i + 1)
        if (argc < 2 || atoi(argv[1]) == i) nests[i]();
    return 0;
}
