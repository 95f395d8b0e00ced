// expect: parallel
// hot: narrowed classified multiplied
// stays: no cexp
// stays: the last bit of log10
// Conversions, classes of numbers and complex products as C has them, under names that the devices' languages use.
#include "../case.h"
#include <complex.h>

void narrowed(int kernel, const double *global, const int *local, int *half) {
    for (int new = 0; new < kernel; new++) {
        _Bool class = global[new] - 0.5;
        unsigned char blockIdx = (unsigned char)(int)(global[new] * 999);
        signed char float2 = (signed char)local[new];
        half[new] = class + blockIdx + (float2 >> 1) + (local[new] - 500) / 7 + (local[new] - 500) % 7 +
                    __builtin_popcount(local[new]) + (int)lround(global[new] * 8) + (int)(float)(1e-40f * local[new] * 1e38f);
    }
}

void classified(int n, const double *x, int *kind) {
    for (int i = 0; i < n; i++)
        kind[i] = !!isnan(x[i]) + 2 * !!isinf(x[i]) + 4 * !!isfinite(x[i]) + 8 * !!isnormal(x[i]) + 16 * (fmin(x[i], 1) < 1);
}

void multiplied(int n, const double complex *a, double scale, double complex *b) {
    for (int i = 0; i < n; i++) b[i] = conj(a[i]) * b[i] * scale + (scale - a[i]) + cabs(b[i]);
}

void turned(int n, double complex *b) {
    for (int i = 0; i < n; i++) b[i] = cexp(b[i] / 99);
}

void decades(int n, const double *x, int *counts) {
    for (int i = 0; i < n; i++) counts[(int)log10(1 + 999 * x[i])]++;
}

int main(void) {
    enum { N = 600 };
    double *x = doubles(2 * N), *b = doubles(2 * N);
    int *out = integers(N, 1);
    narrowed(N, x, integers(N, 1000), out);
    show_integers("narrowed", out, N);
    decades(N, x, out);
    show_integers("decades", out, 4);
    x[2] = INFINITY, x[3] = NAN, x[6] = -INFINITY, x[9] = 1e-310, x[11] = 0;
    classified(N, x, out);
    show_integers("classified", out, N);
    multiplied(N, (double complex *)x, 3, (double complex *)b);
    for (volatile int i = 2; i < 8; i++) printf("%d%d ", !!isnan(b[i]), !!isinf(b[i]));
    turned(N - 9, (double complex *)b + 9);
    show("multiplied", b, 2 * N);
    return 0;
}
