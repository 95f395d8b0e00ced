/* The routines of device_routines.h. They share the CPU's views of matrices and its rules, but none of its calls. */

#include "kernels.c"
#include "libraries.c"
#include "products.c"
#include "triangles.c"
#include "factors.c"

#define DEFINE_DEVICE_ROUTINES(prefix, real) \
    PUBLIC int lw_device_##prefix##gemm(long m, long n, long k, real alpha, lw_matrix a, lw_matrix b, lw_matrix c, \
                                        const lw_bands *bands) { \
        return device_gemm(&real##_precision, m, n, k, (coefficient){alpha, 0, 0, 0}, a, b, c, bands); \
    } \
    PUBLIC int lw_device_##prefix##trsm(long m, long n, lw_matrix t, lw_matrix b, int unit) { \
        return device_trsm(&real##_precision, m, n, t, b, unit); \
    } \
    PUBLIC int lw_device_##prefix##substitute(long m, lw_matrix t, lw_matrix d, lw_matrix x, lw_matrix y) { \
        return device_substitute(&real##_precision, m, t, d, x, y); \
    } \
    PUBLIC int lw_device_##prefix##trmm(long m, long n, lw_matrix t, lw_matrix b, int unit) { \
        return device_trmm(&real##_precision, m, n, t, b, unit); \
    } \
    PUBLIC int lw_device_##prefix##potrf(long n, lw_matrix a) { \
        return device_factor(&real##_precision, CHOLESKY, n, n, a, NULL, NULL); \
    } \
    PUBLIC int lw_device_##prefix##getrf(long n, lw_matrix a) { \
        return device_factor(&real##_precision, LU, n, n, a, NULL, NULL); \
    } \
    PUBLIC int lw_device_##prefix##getrf_pivoted(long n, lw_matrix a, long *pivots) { \
        return device_factor(&real##_precision, PIVOTED_LU, n, n, a, NULL, pivots); \
    } \
    PUBLIC int lw_device_##prefix##eliminate(long m, long n, lw_matrix x, lw_matrix l, long *pivots) { \
        return device_factor(&real##_precision, pivots ? PIVOTED_LU : LU, m, n, x, &l, pivots); \
    }

DEFINE_DEVICE_ROUTINES(d, double)
DEFINE_DEVICE_ROUTINES(s, float)

PUBLIC int lw_device_zgemm(long m, long n, long k, double _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                           int conjugate_a, int conjugate_b) {
    coefficient by = {__real__ alpha, __imag__ alpha, conjugate_a, conjugate_b};
    return device_gemm(&double_complex_precision, m, n, k, by, a, b, c, NULL);
}

PUBLIC int lw_device_cgemm(long m, long n, long k, float _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                           int conjugate_a, int conjugate_b) {
    coefficient by = {__real__ alpha, __imag__ alpha, conjugate_a, conjugate_b};
    return device_gemm(&float_complex_precision, m, n, k, by, a, b, c, NULL);
}
