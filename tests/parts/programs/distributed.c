/* Smooths a grid of as many rows as the argument says, a few rows at a time in and out. Prints sums, and then the
 * kilobytes by which this process grew. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "smoothing.h"

enum { COLUMNS = 2000 };

static long kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int count, char **arguments) {
    static double row[COLUMNS];
    long rows = count > 1 ? atol(arguments[1]) : 1, before = kilobytes();
    double *x = smoothing_distribute(rows * sizeof row), *y = smoothing_distribute(rows * sizeof row);
    for (long i = 0; i < rows; i++) {
        for (int j = 0; j < COLUMNS; j++) row[j] = (i * i + 3 * j) % 64;
        if (!smoothing_write(x, i * sizeof row, row, sizeof row)) return 1;
    }
    if (smoothing_write(x, rows * sizeof row - 1, row, 2) || smoothing_read(x, -1, row, 1)) return 2;
    for (int round = 0; round < 2; round++) {
        if (smoothing(rows, COLUMNS, x, y) || smoothing(rows, COLUMNS, y, x)) return 3;
        double sum = 0;
        for (long i = 0; i < rows; i++) {
            if (!smoothing_read(x, i * sizeof row, row, sizeof row)) return 4;
            for (int j = 0; j < COLUMNS; j++) sum += row[j] * (1 + (i + j) % 5);
        }
        printf("%.17g\n", sum);
    }
    smoothing_undistribute(x), smoothing_undistribute(y);
    printf("%ld\n", kilobytes() - before);
    return 0;
}
