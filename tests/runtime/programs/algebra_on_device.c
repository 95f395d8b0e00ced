/* Takes the place of the CPU's routines, whose symbols are weak, so that their tests hold the device's to the same terms.
 * Build with TARGET, and with the paths of two images in KERNELS and ROUTINES. */
#include <stdio.h>
#include <stdlib.h>

#include "device.h"

LW_MODULE(kernels, KERNELS);
LW_MODULE(routines, ROUTINES);

typedef struct { lw_matrix *matrix; long m, n, size; } operand;

/* All memory from the first element to the last comes back, so that a stray write shows. */
static lw_array array_of(operand a) {
    long down = lw_max(a.m - 1, 0) * a.matrix->row_step, across = lw_max(a.n - 1, 0) * a.matrix->column_step;
    lw_range all = {lw_min(down, 0) + lw_min(across, 0), lw_max(down, 0) + lw_max(across, 0)};
    all = (lw_range){all.low * a.size / 4, (all.high + 1) * a.size / 4 - 1};
    lw_span span = lw_span_of("operand", a.matrix->at, all, 4, LW_INTEGER, 1);
    return (lw_array){.span = span, .base = a.matrix->at, .reads = 1, .writes = all};
}

static void insist(int condition, const char *complaint) {
    if (!condition) fprintf(stderr, "%s\n", complaint), exit(1);
}

static void send_up(lw_offload *run, lw_array *arrays, const operand *operands, int count) {
    static lw_site site = {"routine", "", "", 0, NULL, 0, 0, 0, 0, NULL};
    static const lw_offer offer = {.site = &site, .target = TARGET, .kernels = &kernels, .routines = &routines,
                                   .needs = LW_NEEDS_FLOAT | LW_NEEDS_DOUBLE,
                                   .cost = {.routine_work = 1e12, .launches = 1}};
    for (int i = 0; i < count; i++) arrays[i] = array_of(operands[i]);
    insist(lw_consider(&offer) && lw_offload_begin(run, &offer, arrays, count, 0, 0), "the device was not used");
    for (int i = 0; i < count; i++) operands[i].matrix->at = arrays[i].at;
}

#define ON_DEVICE(call, ...) \
    operand operands[] = {__VA_ARGS__}; \
    lw_array arrays[4]; \
    lw_offload run; \
    send_up(&run, arrays, operands, sizeof operands / sizeof *operands); \
    int done = lw_device_##call; \
    insist(lw_offload_end(&run) != LW_DECLINED, "the device failed"); \
    return done

#define ROUTINES_OF(prefix, real, size) \
    int lw_##prefix##gemm(long m, long n, long k, real alpha, lw_matrix a, lw_matrix b, lw_matrix c, \
                          const lw_bands *bands) { \
        ON_DEVICE(prefix##gemm(m, n, k, alpha, a, b, c, bands), {&a, m, k, size}, {&b, k, n, size}, {&c, m, n, size}); \
    } \
    int lw_##prefix##trsm(long m, long n, lw_matrix t, lw_matrix b, int unit) { \
        ON_DEVICE(prefix##trsm(m, n, t, b, unit), {&t, m, m, size}, {&b, m, n, size}); \
    } \
    int lw_##prefix##trmm(long m, long n, lw_matrix t, lw_matrix b, int unit) { \
        ON_DEVICE(prefix##trmm(m, n, t, b, unit), {&t, m, m, size}, {&b, m, n, size}); \
    } \
    int lw_##prefix##substitute(long m, lw_matrix t, lw_matrix d, lw_matrix x, lw_matrix y) { \
        ON_DEVICE(prefix##substitute(m, t, d, x, y), {&t, m, m, size}, {&d, m, 1, size}, {&x, m, 1, size}, \
                  {&y, m, 1, size}); \
    } \
    int lw_##prefix##potrf(long n, lw_matrix a) { ON_DEVICE(prefix##potrf(n, a), {&a, n, n, size}); } \
    int lw_##prefix##getrf(long n, lw_matrix a) { ON_DEVICE(prefix##getrf(n, a), {&a, n, n, size}); } \
    int lw_##prefix##getrf_pivoted(long n, lw_matrix a, long *pivots) { \
        lw_matrix rows = {pivots, 1, 0, NULL}; \
        ON_DEVICE(prefix##getrf_pivoted(n, a, rows.at), {&a, n, n, size}, {&rows, n, 1, sizeof(long)}); \
    } \
    int lw_##prefix##eliminate(long m, long n, lw_matrix x, lw_matrix l, long *pivots) { \
        long unused; \
        lw_matrix rows = {pivots ? pivots : &unused, pivots != NULL, 0, NULL}; \
        ON_DEVICE(prefix##eliminate(m, n, x, l, pivots ? rows.at : NULL), {&x, m, n, size}, {&l, m, m, size}, \
                  {&rows, m, 1, sizeof(long)}); \
    }

#define COMPLEX_PRODUCT(name, number) \
    int lw_##name(long m, long n, long k, number alpha, lw_matrix a, lw_matrix b, lw_matrix c, int conjugate_a, \
                  int conjugate_b) { \
        ON_DEVICE(name(m, n, k, alpha, a, b, c, conjugate_a, conjugate_b), {&a, m, k, sizeof alpha}, \
                  {&b, k, n, sizeof alpha}, {&c, m, n, sizeof alpha}); \
    }

ROUTINES_OF(d, double, sizeof(double))
ROUTINES_OF(s, float, sizeof(float))
COMPLEX_PRODUCT(zgemm, double _Complex)
COMPLEX_PRODUCT(cgemm, float _Complex)
