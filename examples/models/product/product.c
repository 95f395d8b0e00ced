void dot(long length, const double *row, const double *column, double *result) {
  double sum = 0;
  for (long k = 0; k < length; k++)
    sum += row[k] * column[k];
  *result = sum;
}

void add_dot(long length, const double *row, const double *column, const double *before, double *after) {
  double sum = *before;
  for (long k = 0; k < length; k++)
    sum += row[k] * column[k];
  *after = sum;
}

void zero(double *value) { *value = 0; }
