#include "bench.h"

#ifdef BLOCK
int model(long m, long n, long k, long block, const double *a, const double *b, double *c);
#define PRODUCT(n, a, b, c) model(n, n, n, BLOCK, a, b, c)
#else
int model(long m, long n, long k, const double *a, const double *b, double *c);
#define PRODUCT(n, a, b, c) model(n, n, n, a, b, c)
#endif

#ifdef IN_C
int model(long m, long n, long k, const double *a, const double *b, double *c) {
    for (long i = 0; i < m; i++)
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long p = 0; p < k; p++)
                sum += a[i * k + p] * b[p * n + j];
            c[i * n + j] = sum;
        }
    return 0;
}
#else
int main(int argc, char **argv) {
    bench_setup(argc, argv);
    long n = 16 * bench_size(128, 3);
    double *a = bench_doubles(n * n, 0, 1), *b = bench_doubles(n * n, 0, 1), *c = bench_doubles(n * n, 0, 1);
    for (int run = 0; run < 5; run++)
        while (bench_timing(1))
            if (PRODUCT(n, a, b, c))
                return 1;
    bench_answer_doubles(c, n * n);
}
#endif
