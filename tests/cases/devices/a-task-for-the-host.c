// expect: parallel
// hot: filtered
// A long recurrence between two parallel loops runs on the host, on what the device has made.
#include "../case.h"

double filtered(int n, const double *x, double *y, double *z) {
    double state = 0, sum = 0;
    for (int i = 0; i < n; i++) y[i] = sqrt(x[i]);
    for (int i = 0; i < n; i++) sum += y[i];
    for (int i = 0; i < n; i++) y[i] = state = 0.5 * state * state / (1 + state * state) + y[i] / sum;
    for (int i = 0; i < n; i++) z[i] = y[n - 1 - i] * state;
    return state;
}

int main(void) {
    double *y = doubles(5000), *z = doubles(5000);
    printf("%.15e\n", filtered(5000, doubles(5000), y, z));
    show("y", y, 5000);
    show("z", z, 5000);
    return 0;
}
