// expect: parallel
// hot: clamped padded wrapped filter planes pairs rows
// steps: clamped windows of in into local memory
// steps: padded windows of in into local memory
// steps: wrapped windows of in into local memory
// steps: filter windows of in into local memory
// steps: planes each group of 64 threads copies its windows of in into
// steps: pairs into local memory
// steps: rows nothing goes to local memory: its windows lie in rows behind a table of pointers
// unwanted: five local memory
// unwanted: sparse local memory
// unwanted: refused local memory
// Windows that clamp, wrap or are cut short at the borders, on grids that no group divides.
#include "../case.h"

void clamped(int h, int w, const int *in, int *out) {
    for (int i = 0; i < h; i++)
        for (int j = 0; j < w; j++) {
            int sum = 0;
            for (int p = -2; p <= 2; p++)
                for (int q = -1; q <= 3; q++) {
                    int y = i + p < 0 ? 0 : i + p >= h ? h - 1 : i + p, x = j + q;
                    if (x < 0) x = 0;
                    if (x > w - 1) x = w - 1;
                    sum += in[y * w + x] * (7 * p + q);
                }
            out[i * w + j] = sum;
        }
}

void padded(const int in[75][101], int out[38][51]) {
    for (int i = 0; i < 38; i++)
        for (int j = 0; j < 51; j++)
            for (int y = 2 * i - 2; y <= 2 * i + 2; y++)
                for (int x = 2 * j - 2; x <= 2 * j + 2; x++)
                    if (y >= 0 && y < 75 && x >= 0 && x < 101) out[i][j] += in[y][x] * (x - y);
}

void wrapped(long h, long w, const int *in, int *out) {
    for (long i = 0; i < h; i++)
        for (long j = 0; j < w; j++) {
            int pattern[12], sum = 0;
            for (long p = 0; p < 3; p++)
                for (long q = 0; q < 4; q++) {
                    long y = i - p, x = j + q;
                    pattern[4 * p + q] = in[(y < 0 ? y + h : y) * w + (x >= w ? x - w : x)];
                }
            for (int k = 0; k < 12; k++) sum += pattern[k] * pattern[11 - k] * k;
            out[i * w + j] = sum;
        }
}

void filter(int n, const double *in, const double *taps, double *out) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 31; k++) out[i] += in[n + 29 - i - k] * taps[k];
}

/* Its threads run down the columns of `in`. */
void planes(int d, int n, const int *in, int *out) {
#pragma loopwright group(64) local(on)
    for (int k = 1; k < d - 1; k++)
        for (int i = 0; i < n - 1; i++)
            for (int j = 0; j < n - 1; j++)
                out[(k * n + i) * n + j] += in[((k - 1) * n + j) * n + i] * in[((k + 1) * n + j + 1) * n + i + 1];
}

void pairs(int n, const int *in, const int *weights, int *out) {
#pragma loopwright local(on)
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            for (int k = 0; k < 3; k++) out[i * n + j] += in[2 * j + k] * weights[k] + in[i];
}

void rows(int n, double **in, double *out) {
#pragma loopwright local(on)
    for (int i = 0; i < n - 1; i++)
        for (int j = 0; j < n - 1; j++) out[i * n + j] = in[i][j] + in[i + 1][j + 1];
}

void five(int n, const float *in, float *out) {
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            out[i * n + j] = in[i * n + j] + in[i * n + j - 1] + in[i * n + j + 1] + in[i * n + j - n] + in[i * n + j + n];
}

/* Its windows are 11 long and 8 apart, however often one thread reads them. */
void sparse(int n, const float *in, float *out) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 3; k++)
            for (int p = 0; p < 7; p++) out[i] += in[8 * i + 2 * k + p];
}

void refused(int n, const float *in, float *out) {
#pragma loopwright local(off)
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 31; k++) out[i] += in[i + k];
}

int main(void) {
    enum { ROOM = 8000 };
    int *in = integers(ROOM, 100), *out = integers(ROOM, 9), shapes[][2] = {{75, 101}, {3, 4}, {33, 32}};
    double *signal = doubles(ROOM), *taps = doubles(31), *sums = doubles(ROOM);
    for (volatile int n = 0; n < 3; n++) {
        int h = shapes[n][0], w = shapes[n][1];
        clamped(h, w, in, out), show_integers("clamped", out, ROOM);
        wrapped(h, w, in, out), show_integers("wrapped", out, ROOM);
        filter(h * w, signal, taps, sums), show("filter", sums, ROOM);
    }
    padded((const int(*)[101])in, (int(*)[51])out), show_integers("padded", out, ROOM);
    planes(5, 37, in, out), show_integers("planes", out, ROOM);
    pairs(70, in, in + 500, out), show_integers("pairs", out, ROOM);
    rows(20, scattered_rows(20, 20), sums), show("rows", sums, ROOM);
}
