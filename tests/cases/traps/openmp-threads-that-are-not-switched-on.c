// expect: gemv
// flags: -fopenmp-simd -Iopenmp
// Only `simd` has an effect here, so the first loop's variables are not private, and keep their last values.
#include "../case.h"

double threads(int n, const double *a, const double *x, double *y) {
    int i = -1, j = -2;
    double sum = 5;
#pragma omp parallel for private(j, sum)
    for (i = 0; i < n; i++) {
        sum = 0;
        for (j = 0; j < n; j++) sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
    return i + j + sum;
}

double lanes(int n, const double *x, double *y) {
    double twice = 5;
#pragma omp parallel for simd private(twice)
    for (int i = 0; i < n; i++) {
        twice = 2 * x[i];
        y[i] += twice;
    }
    return twice;
}

int main(void) {
    double *x = doubles(70), *y = doubles(70);
    double last[] = {threads(70, doubles(70 * 70), x, y), 0};
    last[1] = lanes(70, x, y);
    show("y", y, 70);
    show("last", last, 2);
}
