// expect: parallel
// hot: smooth
// unwanted: smooth strips
// The copies that keep the last values of two scratch rows must not decide which loop goes innermost.
#include "../case.h"

static double near[200], far[200];

void smooth(int n, double **u, double **r) {
    for (int i = 2; i < n - 2; i++) {
        for (int j = 0; j < n; j++) {
            near[j] = u[i - 1][j] + u[i + 1][j];
            far[j] = u[i - 2][j] + u[i + 2][j];
        }
        for (int j = 1; j < n - 1; j++) r[i][j] = near[j - 1] + near[j + 1] - 0.25 * (far[j - 1] + far[j + 1]);
    }
}

int main(void) {
    int n = 200;
    double **u = scattered_rows(n, n), **r = scattered_rows(n, n);
    smooth(n, u, r);
    show_rows("r", r, n, n);
    show("near", near, n);
    show("far", far, n);
    return 0;
}
