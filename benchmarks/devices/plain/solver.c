#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "devices/contenders.h"

static void spmv(const csr *a, const double *x, double *y) {
    for (int i = 0; i < a->rows; i++) {
        double sum = 0;
        for (int k = a->starts[i]; k < a->starts[i + 1]; k++)
            sum += a->values[k] * x[a->columns[k]];
        y[i] = sum;
    }
}

static double dot(int n, const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static void axpy(int n, double alpha, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

static void xpby(int n, const double *x, double beta, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] + beta * y[i];
}

static void start(int n, const double *b, double *x, double *r, double *p) {
    for (int i = 0; i < n; i++)
        x[i] = 0, r[i] = p[i] = b[i];
}

static double *vector(int n) {
    double *values = malloc(n * sizeof *values);
    if (!values)
        exit(1);
    return values;
}

void solve_fixed(const csr *a, const double *b, double *x, int iterations) {
    int n = a->rows;
    double *r = vector(n), *p = vector(n), *q = vector(n);
    start(n, b, x, r, p);
    double rr = dot(n, r, r);
    for (int iteration = 0; iteration < iterations; iteration++) {
        spmv(a, p, q);
        double alpha = rr / dot(n, p, q);
        axpy(n, alpha, p, x);
        axpy(n, -alpha, q, r);
        double next = dot(n, r, r);
        xpby(n, r, next / rr, p);
        rr = next;
    }
    free(r), free(p), free(q);
}

void solve_watched(const csr *a, const double *b, double *x, int iterations, double tolerance) {
    int n = a->rows;
    double *r = vector(n), *p = vector(n), *q = vector(n);
    start(n, b, x, r, p);
    double rr = dot(n, r, r);
    for (int iteration = 0; iteration < iterations; iteration++) {
        spmv(a, p, q);
        double alpha = rr / dot(n, p, q);
        axpy(n, alpha, p, x);
        axpy(n, -alpha, q, r);
        double next = dot(n, r, r);
        printf("residual %g\n", sqrt(next));
        if (sqrt(next) < tolerance)
            break;
        xpby(n, r, next / rr, p);
        rr = next;
    }
    free(r), free(p), free(q);
}
