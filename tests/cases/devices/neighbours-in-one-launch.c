// expect: parallel
// hot: updated shifted
// launches: 4
// An update and the norm of its result share a launch. A loop that needs its neighbour's element gets its own.
#include "../case.h"

double updated(int n, double a, const double *q, double *r) {
    double norm = 0;
    for (int i = 0; i < n; i++) r[i] -= a * q[i];
    for (int i = 0; i < n; i++) norm += r[i] * r[i];
    return norm;
}

void shifted(int n, double *r, double *s) {
    for (int i = 0; i < n; i++) r[i] *= 2;
    for (int i = 0; i < n; i++) s[i] = r[n - 1 - i];
}

int main(void) {
    double *r = doubles(5003), *s = doubles(5003);
    printf("%.15e\n", updated(5003, 0.125, doubles(5003), r));
    shifted(5003, r, s);
    show("r", r, 5003);
    show("s", s, 5003);
    return 0;
}
