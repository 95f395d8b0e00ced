// expect: parallel
// hot: in_steps
// Local arrays that are declared inside a kernel but outside the loop that refills them, and are read afterwards.
#include "../case.h"

double between(int n, double *a) {
    double last = 0;
    for (int once = 0; once < 1; once++) {
        double w[2][3] = {{1, 2, 3}, {4, 5, 6}};
        for (int i = 0; i < n; i++) {
            for (int k = 1; k < 3; k++) w[0][k] = a[i] * k, w[1][k] = a[i] + k;
            a[i] = w[0][1] + w[0][2] * w[1][2] - w[1][1];
        }
        last = w[0][0] + w[0][2] + 2 * w[1][1];
    }
    return last;
}

void in_steps(int steps, int n, double *a) {
    for (int t = 0; t < steps; t++) {
        double w[3] = {t, 0, 0};
        for (int i = 0; i < n; i++) {
            for (int k = 1; k < 3; k++) w[k] = a[t * n + i] * k;
            a[t * n + i] = w[0] + w[1] * w[2];
        }
        a[t * n] += w[2];
    }
}

int main(void) {
    double *a = doubles(9000);
    printf("%.12g\n", between(9000, a));
    in_steps(30, 300, a);
    show("a", a, 9000);
    return 0;
}
