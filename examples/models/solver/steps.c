#include <stdint.h>

void csr_row(const int32_t *ends, const int32_t *columns, const double *values, const double *x, double *result) {
  double sum = 0;
  for (long k = ends[0] - 1; k < ends[1] - 1; k++)
    sum += values[k] * x[columns[k] - 1];
  *result = sum;
}

void ellpack_row(long width, const int32_t *columns, const double *values, const double *x, double *result) {
  double sum = 0;
  for (long k = 0; k < width; k++)
    sum += values[k] * x[columns[k] - 1];
  *result = sum;
}

void multiply_add(const double *a, const double *x, const double *y, double *sum) { *sum = *y + *a * *x; }

/* With b = 0 the first step has nothing to divide by, and x = 0 is the answer. */
void ratio(const double *above, const double *below, double *result) { *result = *below == 0 ? 0 : *above / *below; }

void negate(const double *value, double *negative) { *negative = -*value; }

void count(const int32_t *before, int32_t *after) { *after = *before + 1; }

void goal(const double *bb, const double *tolerance, double *result) { *result = *tolerance * *tolerance * *bb; }

void zeros(double *real, int32_t *whole) { *real = 0, *whole = 0; }
