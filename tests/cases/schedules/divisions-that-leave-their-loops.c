// expect: parallel
// hot: patches sometimes_divides shares gathers_rows
// refused: overlaps
// Quotients and remainders of outer counters, under tests that may keep the original from dividing.
#include "../case.h"

static double sample(const double *signal, int length, int at) { return at < 0 || at >= length ? 0 : signal[at]; }

void patches(int channels, int taps, int length, int step, int count, const double *x, double *y) {
    for (int row = 0; row < channels * taps; row++)
        for (int j = 0; j < count; j++)
            y[row * count + j] = sample(x + row / taps * length, length, row % taps + j * step - taps / 2);
}

void sometimes_divides(int n, int from, int by, int low, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            if (j * n >= from && j + (low + i) / by >= 0) y[i * n + j] += x[j] + (low + i) % by;
}

void shares(size_t n, size_t by, const double *x, double *y) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) y[i * n + j] += x[j] > 5.0 * !by ? (double)((i - 9) / by % 1000) : 1;
}

void gathers_rows(int n, int step, const int *pick, const double *table, double *y) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) y[i * n + j] = table[pick[i] + j * step] + 1;
}

int main(void) {
    int n = 300, *pick = integers(n, 50);
    double *x = doubles(n * n), *y = doubles(2 * n * n);
    for (volatile int step = -1; step < 4; step++) {
        patches(n / 5, 5, n - 2, step, n, x, y);
        show("patches", y, n * n);
    }
    sometimes_divides(n, 40, 7, -100, x, y);
    sometimes_divides(n, 40, -1, -100, x, y);
    sometimes_divides(n, n * n, 0, 0, x, y);
    sometimes_divides(n, n * n, -1, -2147483647 - 1, x, y);
    show("sometimes", y, n * n);
    shares(n, 3, x, y);
    shares(n, 0, x, y);
    show("shares", y, n * n);
    gathers_rows(n, 2, pick, x, y);
    show("gathered", y, n * n);
    gathers_rows(n, 1, pick, y, y + n);
    show("only the ends of the rows reach the results", y, n * n);
    gathers_rows(n, -1, pick, y + n * n + 9, y);
    show("backwards", y, n * n);
    return 0;
}
