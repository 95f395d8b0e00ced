#include "devices/contenders.h"

static void sweep(int n, const double *from, double *to) {
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] = 0.2 * (from[i * n + j] + from[i * n + j - 1] + from[i * n + j + 1] +
                                   from[(i - 1) * n + j] + from[(i + 1) * n + j]);
}

void relax(int n, int steps, double *a, double *b) {
    for (int step = 0; step < steps; step += 2) {
        sweep(n, a, b);
        sweep(n, b, a);
    }
}
