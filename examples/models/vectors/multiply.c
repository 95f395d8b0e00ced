void multiply(const float *x, const float *y, float *product) { *product = *x * *y; }
