/* Conjugate gradient on a chain of points, until it converges or has had as many iterations as the argument says. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { int n, *starts, *columns; double *values; } matrix;

static void multiply(const matrix *a, const double *x, double *y) {
    for (int i = 0; i < a->n; i++) {
        double sum = 0;
        for (int k = a->starts[i]; k < a->starts[i + 1]; k++) sum += a->values[k] * x[a->columns[k]];
        y[i] = sum;
    }
}

static double dot(int n, const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += x[i] * y[i];
    return sum;
}

void solve(const matrix *a, int iterations, double *x, double *r, double *p, double *q) {
    int n = a->n;
    double rho = dot(n, r, r);
    for (int done = 0; done < iterations && rho > 1e-3; done++) {
        multiply(a, p, q);
        double step = rho / dot(n, p, q), old = rho;
        for (int i = 0; i < n; i++) x[i] += step * p[i], r[i] -= step * q[i];
        rho = dot(n, r, r);
        for (int i = 0; i < n; i++) p[i] = r[i] + rho / old * p[i];
        printf("residual %.17g\n", rho);
    }
}

int main(int count, char **arguments) {
    enum { N = 200003, FAR = 100 };
    matrix a = {N, malloc((N + 1) * sizeof(int)), malloc(3 * N * sizeof(int)), malloc(3 * N * sizeof(double))};
    double *x = calloc(N, sizeof *x), *r = malloc(N * sizeof *r), *p = malloc(N * sizeof *p), *q = malloc(N * sizeof *q);
    volatile int entries = 0;
    for (int i = 0; i < N; i++) {
        a.starts[i] = entries;
        for (int j = i - FAR; j <= i + FAR; j += FAR)
            if (j >= 0 && j < N) a.columns[entries] = j, a.values[entries++] = j == i ? 2.05 : -1;
        r[i] = p[i] = 1 + i % 13;
    }
    a.starts[N] = entries;
    solve(&a, count > 1 ? atoi(arguments[1]) : 1000, x, r, p, q);
    printf("%.17g %.17g\n", x[0], x[N - 1]);
    return 0;
}
