// expect: gemm
// The loop around the product is one more sum, and must not be taken for a stencil's time.
#include "../case.h"

void accumulate(int steps, int n, const double *a, const double *b, double *c) {
    for (int t = 0; t < steps; t++) {
        double rate = 1.0 / (t + 1);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                for (int k = 0; k < n; k++) c[i * n + j] += rate * a[i * n + k] * b[k * n + j];
    }
}

int main(void) {
    double *c = doubles(70 * 70);
    accumulate(3, 70, doubles(70 * 70), doubles(70 * 70), c);
    show("c", c, 70 * 70);
}
