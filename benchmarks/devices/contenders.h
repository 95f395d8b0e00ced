/* What the programs in drivers/ call. Each function is in plain/ for Loopwright, and in references/ by hand.
 * All arrays are the host's, from malloc.
 */
#ifndef CONTENDERS_H
#define CONTENDERS_H

#ifdef __cplusplus
extern "C" {
#endif

/* c = a b */
void multiply(int n, const double *a, const double *b, double *c);

/* An even number of five-point steps, from a to b and back. */
void relax(int n, int steps, double *a, double *b);

typedef struct {
    int rows;
    int *starts, *columns;
    double *values;
} csr;

/* Conjugate gradient from x = 0. The second prints each residual, and stops at one below `tolerance`. */
void solve_fixed(const csr *a, const double *b, double *x, int iterations);
void solve_watched(const csr *a, const double *b, double *x, int iterations, double tolerance);

#ifdef __cplusplus
}
#endif

#endif
