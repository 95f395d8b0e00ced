// expect: gemm stencil reduction
// hot: product guarded relax totals copies in_team smooth solve lanes by_macro hinted
// library: yes
// steps: relax time steps are tiled
// steps: solve time steps are tiled
// flags: -fopenmp
// Loops under OpenMP's directives become kernels, and their private copies leave the originals as they were.
#include "../case.h"

#define PRAGMA(x) _Pragma(#x)
#define PARALLEL PRAGMA(omp parallel for schedule(static))

void product(int n, const double *a, const double *b, double *c) {
    int i = -1, j = -2, k = -3;
    double sum = 7;
#pragma omp parallel for private(j, k, sum) \
    schedule(dynamic, 4) if (n >= 1 << 3) default(none) shared(n, a, b, c)
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) {
            sum = 0;
            for (k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    printf("%d %d %d %g %d\n", i, j, k, sum, __LINE__);
}

void guarded(int n, double *a) {
    if (n < 0)
        puts("negative");
    else
#if defined(_OPENMP)
  # pragma omp parallel for collapse(2)
#else
#pragma GCC ivdep
#endif
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) a[i * n + j] += __LINE__ + j;
}

void relax(int steps, int n, double *a, double *b) {
    for (int t = 0; t < steps; t++) {
#pragma omp parallel for
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                b[i * n + j] = 0.25 * (a[i * n + j - 1] + a[i * n + j + 1] + a[(i - 1) * n + j] + a[(i + 1) * n + j]);
#pragma omp parallel for
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) a[i * n + j] = b[i * n + j];
    }
}

void totals(int n, const double *a, const int *v) {
    double sum = 5, least = 0.3, most = -1;
    long count = 3, less = 100;
    unsigned char mask = 0xf7;
    int all = 9, any = 0, found = 3;
#pragma omp parallel for reduction(+ : sum, count) reduction(min : least) reduction(max : most) reduction(- : less)
    for (int i = 0; i < n; i++) {
        sum += a[i];
        count += v[i];
        less -= v[i];
        if (a[i] < least) least = a[i];
        if (a[i] > most) most = a[i];
    }
    printf("%.12g %g %g %ld %ld\n", sum, least, most, count, less);
#pragma omp parallel for reduction(& : mask) reduction(max : found)
    for (int i = 0; i < n; i++) mask &= v[i] | 0x3c, found = found > v[i] % 2 ? found : v[i] % 2;
    printf("%d %d\n", mask, found);
#pragma omp parallel for reduction(&& : all) reduction(|| : any)
    for (int i = 0; i < n; i++) all = all && v[i] >= 0, any = any || v[i] == 7;
    printf("%d %d\n", all, any);
}

static double scale = 2;
static double outer_scale(void) { return scale; }

void copies(int n, double *a, double shift) {
    double last = -1, window[3] = {1, 2, 3};
#pragma omp parallel for firstprivate(shift) lastprivate(last) private(window)
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < 3; k++) window[k] = a[i] * k;
        last = a[i] = window[1] + window[2] + shift;
    }
    printf("%.12g %g\n", last, window[1]);
#pragma omp parallel for private(scale)
    for (int i = 0; i < n; i++) {
        scale = a[i];
        a[i] = scale * outer_scale();
    }
    printf("%g\n", scale);
}

double in_team(int n, double *a, double *b) {
    int i = 4;
    double norm = 1;
#pragma omp parallel private(i)
    {
        const int half = n / 2;
#pragma omp for nowait
        for (i = 0; i < n; i++) b[i] = a[i] + half;
#pragma omp barrier
#pragma omp for reduction(+ : norm)
        for (i = 0; i < n; i++) norm += b[n - 1 - i] * a[i];
#pragma omp single
        b[0] = norm;
    }
    return norm + i;
}

static void smooth(int n, const double *from, double *to) {
    int i;
#pragma omp parallel for
    for (i = 1; i < n - 1; i++) to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
}

void solve(int steps, int n, double *a, double *b) {
    for (int t = 0; t < steps; t++) smooth(n, a, b), smooth(n, b, a);
}

double lanes(int n, const double *a) {
    double sum = 0;
    int i;
#pragma omp simd reduction(+ : sum)
    for (i = 0; i < n; i++) sum += a[i] * a[i];
    return sum + i;
}

void by_macro(int n, double *a) {
    PARALLEL for (int i = 0; i < n; i++) a[i] += __LINE__;
}

void hinted(int n, double *a) {
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) a[i] *= 0.5;
}

int main(void) {
    int n = 70;
    double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
    product(n, a, b, c), show("product", c, n * n);
    guarded(n, c), show("guarded", c, n * n);
    relax(9, n, a, b), show("relax", a, n * n);
    totals(n * n, a, integers(n * n, 50));
    copies(n * n, a, 0.5), show("copies", a, n * n);
    printf("%.12g\n", in_team(n * n, a, b)), show("team", b, n * n);
    solve(11, n * n, a, c), show("solve", a, n * n);
    printf("%.12g\n", lanes(n * n, a));
    by_macro(n * n, a), hinted(n * n, a), show("last", a, n * n);
    return 0;
}
