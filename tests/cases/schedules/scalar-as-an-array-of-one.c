// expect: parallel
// hot: moments
// A helper for any length is given the address of one number.
#include "../case.h"

static void powers(int count, const double *x, int length, double *sums) {
    for (int j = 0; j < count; j++) {
        sums[j] = 0;
        for (int k = 0; k < length; k++) sums[j] += x[k] * (j + k + 1);
    }
}

void moments(int rows, int count, const double *a, double *out) {
    for (int i = 0; i < rows; i++) {
        double first, second = -1;
        powers(1, a + 8 * i, 8, &first);
        powers(count, &first, 1, &second);
        out[i] = first * second;
    }
}

int main(void) {
    double *a = doubles(8000), *out = doubles(1000);
    for (volatile int count = 0; count < 2; count++) {
        moments(1000, count, a, out);
        show("moments", out, 1000);
    }
    return 0;
}
