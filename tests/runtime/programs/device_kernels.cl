/* Hand-written kernels for devices.c. */

/* to[i * rows + j * columns] += ... over an m x n box: factor times the same element of `from`, where that is not negative.
 * Unless it `adds`, it stores. */
LW_KERNEL(scale)(long m, long n, long rows, long columns, double factor, int adds, LW_ALIAS(double, to),
                 LW_ALIAS(const double, from))
{
    LW_OPEN(double, to);
    LW_OPEN(const double, from);
    for (long i = lw_thread(1); i < m; i += lw_threads(1))
        for (long j = lw_thread(0); j < n; j += lw_threads(0)) {
            long at = i * rows + j * columns;
            if (from[at] >= 0) to[at] = (adds ? to[at] : 0) + factor * from[at];
        }
}

LW_KERNEL(raise_bytes)(long n, long step, LW_ARRAY(unsigned char, bytes))
{
    LW_OPEN(unsigned char, bytes);
    for (long i = lw_thread(0); i < n; i += lw_threads(0)) bytes[i * step]++;
}

/* The lower triangle of rows first..last. */
LW_KERNEL(raise_triangle)(long first, long last, long pitch, LW_ARRAY(double, a))
{
    LW_OPEN(double, a);
    for (long i = first + lw_thread(1); i <= last; i += lw_threads(1))
        for (long j = 1 + lw_thread(0); j <= i; j += lw_threads(0)) a[i * pitch + j] += 1000 * i + j;
}
