// expect: parallel
// hot: spare_lanes filled_lanes
// A block is computed whole, though only a part of it was filled. The rows that the rest would stand for do not exist.
#include "../case.h"
#include <sys/mman.h>

void spare_lanes(int h, int n, const double *a, double *out) {
    for (int i = 0; i < h; i++) {
        double t[8], r[8];
        for (int k = 0; k < n; k++) t[k] = a[k * h + i];
        for (int k = 0; k < 8; k++) r[k] = t[k] * t[k] + 1;
        for (int k = 0; k < n; k++) out[i * n + k] = r[k] + r[0];
    }
}

void filled_lanes(int h, int n, const double *a, double *out) {
    for (int i = 0; i < h; i++) {
        double t[8];
        for (int k = 0; k < n; k++) t[k] = a[k * h + i];
        for (int k = 0; k < n; k++) out[i * n + k] = t[k] * t[n - 1 - k];
    }
}

int main(void) {
    enum { H = 8192, N = 3 };
    double *a = mmap(NULL, 8 * H * sizeof *a, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *out = doubles(N * H);
    if (mprotect(a, N * H * sizeof *a, PROT_READ | PROT_WRITE)) return 1;
    for (volatile int i = 0; i < N * H; i++) a[i] = drawn();
    spare_lanes(H, N, a, out);
    show("spare", out, N * H);
    filled_lanes(H, N, a, out);
    show("filled", out, N * H);
    return 0;
}
