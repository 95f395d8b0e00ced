// expect: parallel
// hot: deform
// steps: deform cores
// unwanted: chained cores
// More statements than are scheduled one by one, on corners that are gathered and scattered.
#include "../case.h"

#define THRICE(step, k) step(k) step(k + 1) step(k + 2)
#define MANY(step) THRICE(step, 0) THRICE(step, 3) THRICE(step, 6) THRICE(step, 9) THRICE(step, 12)
#define MIX(k) u[(k) % 4] += 0.25 * v[(k + 1) % 4]; v[(k) % 4] *= 0.5; v[(k + 2) % 4] += 0.125 * u[(k) % 4];

void deform(int n, const int *corners, const double *x, const double *y, double *force, double *size) {
    for (int e = 0; e < n; e++) {
        double u[4], v[4];
        for (int c = 0; c < 4; c++) {
            double weight = x[corners[4 * e + c]];
            u[c] = weight * weight + weight, v[c] = y[corners[4 * e + c]] / weight;
        }
        MANY(MIX) MANY(MIX)
        for (int c = 0; c < 4; c++) force[corners[4 * e + c]] += u[c];
        size[e] = v[0] + v[1] * v[2] + v[3];
    }
}

void chained(int n, double *size) {
    for (int e = 1; e < n; e++) {
        double u[4] = {size[e - 1], 1, 2, 3}, v[4] = {size[e], 1, 0, 1};
        MANY(MIX) MANY(MIX)
        size[e] = u[0] / u[1] + v[2] / v[3];
    }
}

int main(void) {
    int n = 3000, *corners = integers(4 * n, 500);
    double *x = doubles(500), *y = doubles(500), *force = doubles(500), *size = doubles(n);
    deform(n, corners, x, y, force, size);
    show("force", force, 500);
    chained(n, size);
    show("size", size, n);
    deform(n / 10, corners, x, y, force, y + 200);
    show("y, which only shares its subscripts with x", y, 500);
    return 0;
}
