// expect: stencil
// hot: shortest distances smooth align relax
// steps: align run as a wavefront
// Tiles in shared memory and strips in registers, cut short at every edge; and loops that one team runs alone.
#include "../case.h"

void shortest(int m, int n, int k, const int *a, const int *b, int *c) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++)
            for (int p = 0; p < k; p++)
                if (a[i * k + p] + b[p * n + j] < c[i * n + j]) c[i * n + j] = a[i * k + p] + b[p * n + j];
}

void distances(int m, int n, int k, const double *a, const double *b, double *d) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int p = 0; p < k; p++) sum += fabs(a[i * k + p] - b[j * k + p]);
            d[i * n + j] += sqrt(sum);
        }
}

void smooth(int steps, int rows, int columns, double **u, double **v) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < rows - 1; i++)
            for (int j = 1; j < columns - 1; j++) v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
        for (int i = 1; i < rows - 1; i++)
            for (int j = 1; j < columns - 1; j++) u[i][j] = 0.5 * (u[i][j] + v[i][j]);
    }
}

void align(int m, int n, const int *a, const int *b, int *score) {
    for (int i = 1; i < m; i++)
        for (int j = 1; j < n; j++) {
            int best = score[(i - 1) * n + j - 1] + (a[i] == b[j]);
            if (score[(i - 1) * n + j] > best) best = score[(i - 1) * n + j];
            if (score[i * n + j - 1] > best) best = score[i * n + j - 1];
            score[i * n + j] = best;
        }
}

void relax(int steps, int n, double *u, double *v) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++) v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
        for (int i = 1; i < n - 1; i++) u[i] = (v[i - 1] + v[i] + v[i + 1]) / 3;
    }
}

int main(void) {
    enum { M = 70, N = 131, K = 37 };
    int *c = integers(M * N, 1000);
    shortest(M, N, K, integers(M * K, 900), integers(K * N, 900), c);
    show_integers("shortest", c, M * N);
    double *d = doubles(M * N), *v = doubles(M * N);
    distances(M, N, K, doubles(M * K), doubles(N * K), d);
    show("distances", d, M * N);
    double **u = scattered_rows(M + 1, N);
    smooth(300, M + 1, N, u, scattered_rows(M + 1, N));
    show_rows("smooth", u, M + 1, N);
    int *score = integers(M * N, 2);
    align(M, N, integers(M, 4), integers(N, 4), score);
    show_integers("align", score, M * N);
    relax(9, 700, d, v);
    relax(9, M * N, d, v);
    show("relax", d, M * N);
    return 0;
}
