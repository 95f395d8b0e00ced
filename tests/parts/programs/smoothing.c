void average(const double *three, double *mean) { *mean = 0.25 * (three[0] + three[2]) + 0.5 * three[1]; }
