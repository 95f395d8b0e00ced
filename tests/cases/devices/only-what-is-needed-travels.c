// expect: stencil
// hot: diffuse block triple
// bytes_to_device: 190000
// bytes_from_device: 322000
// A time loop copies once. An array that is filled before it is read stays down, and so do the gaps in a block.
#include "../case.h"

enum { N = 10000 };

void diffuse(int steps, int n, const double *rate, double *u, double *flux) {
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n - 1; i++) flux[i] = rate[i] * (u[i + 1] - u[i]);
        for (int i = 1; i < n - 1; i++) u[i] += 0.1 * (flux[i] - flux[i - 1]);
    }
}

void block(int rows, int columns, int stride, double *a) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) a[i * stride + j] = i - 0.5 * j;
}

void triple(int n, const double *from, double *to) {
    for (int i = 0; i < n; i++) {
        to[3 * i + 1] = from[i] + 1;
        to[3 * i] = from[i] * from[i];
        to[3 * i + 2] = from[i] - 1;
    }
}

int main(void) {
    double *u = doubles(N), *flux = doubles(N);
    diffuse(50, N, doubles(N), u, flux);
    show("u", u, N);
    block(90, 33, 100, flux + 7);
    triple(3000, u, flux + 500);
    show("flux", flux, N);
    return 0;
}
