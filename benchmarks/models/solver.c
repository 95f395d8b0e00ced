/* A hundred steps of conjugate gradient, on a seven-point Laplacian whose indices count from 1. */
#include <stdlib.h>

#include "bench.h"

int model(long n, long entries, long limit, const int *starts, const int *columns, const double *values, const double *b,
          const double *tolerance, double *x, int *steps);

#ifdef IN_C
static double dot(long n, const double *x, const double *y) {
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

int model(long n, long entries, long limit, const int *starts, const int *columns, const double *values, const double *b,
          const double *tolerance, double *x, int *steps) {
    double *r = malloc(n * sizeof *r), *p = malloc(n * sizeof *p), *q = malloc(n * sizeof *q);
    if (!r || !p || !q || entries < 1)
        exit(1);
    for (long i = 0; i < n; i++)
        x[i] = 0, r[i] = p[i] = b[i];
    double rr = dot(n, r, r), goal = *tolerance * *tolerance * rr;
    int step = 0;
    for (; step < limit && rr > goal; step++) {
        for (long i = 0; i < n; i++) {
            double sum = 0;
            for (long k = starts[i] - 1; k < starts[i + 1] - 1; k++)
                sum += values[k] * p[columns[k] - 1];
            q[i] = sum;
        }
        double alpha = rr / dot(n, p, q);
        for (long i = 0; i < n; i++)
            x[i] += alpha * p[i];
        for (long i = 0; i < n; i++)
            r[i] -= alpha * q[i];
        double next = dot(n, r, r), beta = next / rr;
        for (long i = 0; i < n; i++)
            p[i] = r[i] + beta * p[i];
        rr = next;
    }
    *steps = step;
    free(r), free(p), free(q);
    return 0;
}
#else
int main(int argc, char **argv) {
    bench_setup(argc, argv);
    int side = bench_size(100, 3), n = side * side * side, at = 0, steps;
    int *starts = bench_ints(n + 1, 1, 2), *columns = bench_ints(7L * n, 0, 1);
    int gaps[] = {-side * side, -side, -1, 0, 1, side, side * side};
    double *values = bench_doubles(7L * n, 0, 1), *b = bench_doubles(n, 0, 1), *x = bench_doubles(n, 0, 1), tolerance = 0;
    for (int row = 0; row < n; row++) {
        for (int k = 0; k < 7; k++)
            if (row + gaps[k] >= 0 && row + gaps[k] < n)
                columns[at] = row + gaps[k] + 1, values[at++] = gaps[k] ? -1 : 6.01;
        starts[row + 1] = at + 1;
    }
    for (int run = 0; run < 3; run++)
        while (bench_timing(1))
            if (model(n, at, 100, starts, columns, values, b, &tolerance, x, &steps))
                return 1;
    bench_answer_doubles(x, n);
}
#endif
