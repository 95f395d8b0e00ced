/* A time loop that copies its grid back, clears a work array and prints, for as many steps as the argument says. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void relax(int steps, int n, int m, double *now, double *next, double *flux) {
    for (int t = 0; t < steps; t++) {
        double change = 0;
        memset(flux, 0, sizeof *flux * n * m);
        for (int i = 1; i < n - 1; i++)
            for (int j = 0; j < m; j++) {
                flux[i * m + j] += now[(i - 1) * m + j] - 2 * now[i * m + j] + now[(i + 1) * m + j];
                next[i * m + j] = now[i * m + j] + 0.25 * flux[i * m + j];
                change += fabs(flux[i * m + j]);
            }
        memcpy(now, next, sizeof *now * n * m);
        printf("%.17g\n", change);
    }
}

int main(int count, char **arguments) {
    enum { N = 401, M = 101 };
    double *now = malloc(sizeof *now * N * M), *next = calloc(N * M, sizeof *next), *flux = malloc(sizeof *flux * N * M);
    for (volatile int i = 0; i < N * M; i++) now[i] = i * 7 % 31;
    relax(count > 1 ? atoi(arguments[1]) : 5, N, M, now, next, flux);
    for (int i = 0; i < N * M; i += 997) printf("%.17g %.17g\n", now[i], flux[i]);
    return 0;
}
