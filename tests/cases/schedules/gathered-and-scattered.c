// expect: gemm
// hot: product shrink changed blocks
// unwanted: shrink copy
// Arrays that only gather operands or stage results are dropped, but not where their source changes meanwhile.
#include "../case.h"

static double dot(int n, const double *x, const double *y) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += x[k] * y[k];
    return sum;
}

void product(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double column[n];
            for (int k = 0; k < n; k++) column[k] = b[k * n + j];
            c[i * n + j] = dot(n, a + i * n, column);
        }
}

void shrink(int h, int w, const double *from, double *to) {
    for (int r = 0; r < h; r++)
        for (int c = 0; c < w; c++) {
            double window[7], result[2];
            for (int i = 0; i < 7; i++) window[i] = from[(4 * r + i < 4 * h ? 4 * r + i : 4 * r + i - 4 * h) * w + c];
            for (int i = 0; i < 2; i++) result[i] = window[5 * i / 2] + 3 * window[5 * i / 2 + 4];
            for (int i = 0; i < 2; i++) to[(2 * r + i) * w + c] = result[i];
        }
}

void changed(int h, int w, double *a) {
    for (int c = 0; c < w; c++) {
        double column[h];
        for (int r = 0; r < h; r++) column[r] = a[r * w + c];
        for (int r = 0; r < h; r++) a[r * w + c] = column[h - 1 - r] + r;
    }
}

void blocks(int h, int w, const double *from, double *to) {
    for (int r = 0; r < h - 2; r++)
        for (int c = 0; c < w - 3; c++) {
            double block[12], sum = 0;
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 4; j++) block[4 * i + j] = from[(r + i) * w + c + j];
            for (int k = 0; k < 12; k++) sum += block[k] * k;
            for (int i = 1; i < 3; i++) sum -= block[4 * i - 1] * block[4 * i + 2];
            to[r * w + c] = sum + block[7];
        }
}

int main(void) {
    double *a = doubles(3600), *b = doubles(3600), *c = doubles(3600);
    product(60, a, b, c);
    show("product", c, 3600);
    shrink(15, 60, a, c);
    show("shrink", c, 3600);
    changed(40, 90, a);
    show("changed", a, 3600);
    blocks(40, 90, a, c);
    show("blocks", c, 3600);
    return 0;
}
