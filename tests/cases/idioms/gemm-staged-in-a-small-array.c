// expect: gemm
// steps: several_samples BLAS
// hot: several_samples reads_its_results
// library: yes
// refused: out of range
// A few rows of results wait in a local array, deep inside the loop over blocks of rows.
#include "../case.h"

void several_samples(int rows, int n, int m, int pitch, const double *x, const double *w, const double *bias, double *y) {
    for (int first = 0; first < rows; first += 4)
        for (int o = 0; o < m; o++) {
            double sums[4];
            for (int r = 0; r < 4; r++) sums[r] = bias ? bias[o] : 0;
            for (int k = 0; k < n; k++)
                for (int r = 0; r < 4; r++) sums[r] += x[(first + r) * n + k] * w[o * n + k];
            for (int r = 0; r < 4; r++) y[(first + r) * pitch + o] = sums[r];
        }
}

/* The old results are needed until the new ones are complete. */
void reads_its_results(int rows, int n, const double *w, double *y) {
    for (int first = 0; first < rows; first += 4)
        for (int o = 0; o < n; o++) {
            double sums[4];
            for (int r = 0; r < 4; r++) sums[r] = 0;
            for (int k = 0; k < n; k++)
                for (int r = 0; r < 4; r++) sums[r] += y[(first + r) * n + k] * w[o * n + k] / n;
            for (int r = 0; r < 4; r++) y[(first + r) * n + o] = sums[r];
        }
}

int main(void) {
    int rows = 96, n = 71, m = 83;
    double *x = doubles(rows * n), *w = doubles(m * n), *bias = doubles(m), *y = doubles(rows * m);
    several_samples(rows, n, m, m, x, w, bias, y);
    show("with a bias", y, rows * m);
    several_samples(rows - 3, n, m, m, x, w, NULL, y);
    show("a last block that goes past the rows", y, rows * m);
    several_samples(rows, n, m, 0, x, w, bias, y);
    show("all rows in one place", y, rows * m);
    reads_its_results(rows, n, w, x);
    show("in place", x, rows * n);
    return 0;
}
