// expect: dot reduction
// hot: total inner
// declined: carried-dependence
// Too short for threads: a sum still gains from lanes, and a prefix sum would only lose by a second pass.
#include "../case.h"

#define N 20000

double total(const double *x) {
    double sum = 0;
    for (int i = 0; i < N; i++) sum += x[i];
    return sum;
}

double inner(const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < N; i++) sum += x[i] * y[i];
    return sum;
}

void running(const double *x, double *y) {
    double sum = 0;
    for (int i = 0; i < N; i++) y[i] = sum += x[i];
}

int main(void) {
    double *x = doubles(N), *y = doubles(N);
    running(x, y);
    printf("%.12e %.12e\n", total(x), inner(x, y));
    return 0;
}
