/* Plain loops of each kind that the run-time serves. Built once by Loopwright, and once as they are with -DPLAIN. */
#ifdef PLAIN
#define NAMED(name) plain_##name
#else
#define NAMED(name) name
#endif

void NAMED(product)(int n, const double *a, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int p = 0; p < n; p++) c[i * n + j] += a[i * n + p] * a[p * n + j + 1];
}

void NAMED(smooth)(int steps, int n, double *a, double *b) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++) b[i] = 0.5 * (a[i - 1] + a[i + 1]);
        for (int i = 1; i < n - 1; i++) a[i] = 0.5 * (b[i - 1] + b[i + 1]);
    }
}

double NAMED(ragged_sum)(int n, const int *lengths, const double *a) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < lengths[i]; k++) sum += 1 / (1 + a[i] + k);
    return sum;
}
