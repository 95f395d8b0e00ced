/* Stands for a model's library whose first kernel stays whole, and whose second is shared. With an argument its caller
 * has a distributed array. Without one, another thread calls the library meanwhile. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "distributed.h"

void relax(int n, const double *from, double *a) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] = from[i * n + j] + 0.25 * (j ? a[i * n + j - 1] : 0) + 0.25 * (i ? a[(i - 1) * n + j] : 0);
}

void halve(int count, const double *a, double *to) {
    for (int i = 0; i < count; i++) to[i] = a[i] / 2;
}

static void *call_library(void *unused) {
    lw_leave_library(lw_enter_library(1));
    return unused;
}

int main(int count, char **arguments) {
    enum { N = 200 };
    lw_company ranks = {LW_RANKS, 0};
    double *x = malloc(N * N * sizeof *x), *y = malloc(N * N * sizeof *y);
    void *callers = count > 1 ? lw_distribute(ranks, atol(arguments[1])) : NULL;
    for (volatile int i = 0; i < N * N; i++) x[i] = 1;

    int state = lw_enter_library(1);
    double *between = lw_intermediate(ranks, N * N * sizeof *between);
    pthread_t other;
    if (!callers) pthread_create(&other, NULL, call_library, NULL), pthread_join(other, NULL);
    relax(N, x, between);
    halve(N * N, between, y);
    lw_undistribute(between);
    lw_leave_library(state);

    lw_undistribute(callers);
    printf("%g %g\n", y[0], y[N * N - 1]);
    return 0;
}
