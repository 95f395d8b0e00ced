/* Linear algebra on the device. Each routine does what its namesake in `loopwright.h` does, and on the same terms, with
 * addresses on the device (`pivots` too) and no tables. None declines for being small, but one may for lack of memory on
 * the device. Where it returns 0, generated device code stands in. */

#define LW_DEVICE_ROUTINE(name, ...) int lw_device_##name(__VA_ARGS__) LW_SYMBOL(device_##name)

#define LW_DEVICE_ROUTINES(prefix, real) \
    LW_DEVICE_ROUTINE(prefix##gemm, long m, long n, long k, real alpha, lw_matrix a, lw_matrix b, lw_matrix c, \
                      const lw_bands *bands); \
    LW_DEVICE_ROUTINE(prefix##trsm, long m, long n, lw_matrix t, lw_matrix b, int unit); \
    LW_DEVICE_ROUTINE(prefix##substitute, long m, lw_matrix t, lw_matrix d, lw_matrix x, lw_matrix y); \
    LW_DEVICE_ROUTINE(prefix##trmm, long m, long n, lw_matrix t, lw_matrix b, int unit); \
    LW_DEVICE_ROUTINE(prefix##potrf, long n, lw_matrix a); \
    LW_DEVICE_ROUTINE(prefix##getrf, long n, lw_matrix a); \
    LW_DEVICE_ROUTINE(prefix##getrf_pivoted, long n, lw_matrix a, long *pivots); \
    LW_DEVICE_ROUTINE(prefix##eliminate, long m, long n, lw_matrix x, lw_matrix l, long *pivots)

LW_DEVICE_ROUTINES(d, double);
LW_DEVICE_ROUTINES(s, float);
LW_DEVICE_ROUTINE(zgemm, long m, long n, long k, double _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                  int conjugate_a, int conjugate_b);
LW_DEVICE_ROUTINE(cgemm, long m, long n, long k, float _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                  int conjugate_a, int conjugate_b);
