// expect: parallel
// hot: combine rotate by_rows
// refused: from overlaps to
// refused: in overlaps out
// refused: narrow overlaps wide
// refused: early overlaps late
// One elementwise store may run where its result is an operand. Any other overlap must not.
#include <complex.h>

#include "../case.h"

void combine(int n, double a, const double *x, const double *y, double *w) {
    for (int i = 0; i < n; i++) w[i] = x[i] + a * y[i] * x[i];
}

void rotate(int n, double complex by, const double complex *z, double complex *turned) {
    for (int i = 0; i < n; i++) turned[i] = z[i] * by;
}

void by_rows(int n, int m, const double *a, const double *scale, double *b) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) b[i * m + j] = a[i * m + j] * scale[j];
}

void shifted(int n, const double *from, double *to) {
    for (int i = 1; i < n; i++) to[i] = 0.5 * from[i] + 0.25 * from[i - 1];
}

void twice(int n, const double *in, double *out, double *other) {
    for (int i = 0; i < n; i++) out[i] = in[i] + 1, other[i] = in[i] * 2;
}

void widen(int n, const char *narrow, int *wide) {
    for (int i = 0; i < n; i++) wide[i] = narrow[i] + 1;
}

void doubled(int n, const double *early, double *late) {
    for (int i = 0; i < n; i++) late[i] = early[i] * 0.75 + 1;
}

int main(void) {
    int n = 4000, *v = integers(n, 99);
    double *x = doubles(n + 1), *y = doubles(n);
    combine(n, 0.5, x, y, x), combine(n, 0.25, x, y, y), combine(n, 0.125, x, x, x);
    rotate(n / 2, 0.6 + 0.8 * I, (double complex *)y, (double complex *)y);
    by_rows(40, 100, x, y, x), shifted(n, x, x), twice(n, x, x, y), doubled(n, x, x + 1);
    widen(n, (char *)v, v);
    show("x", x, n + 1), show("y", y, n), show_integers("v", v, n);
    return 0;
}
