/* product SCALE CALLS: after a call to warm up, times each of the others. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "devices/contenders.h"

int main(int argc, char **argv) {
    bench_setup(argc, argv);
    int n = bench_size(4096, 3), calls = argc > 2 ? atoi(argv[2]) : 1;
    size_t count = (size_t)n * n;
    double *a = bench_doubles(count, -1, 1), *b = bench_doubles(count, -1, 1), *c = bench_doubles(count, -1, 1);
    printf("size %d\n", n);
    multiply(n, a, b, c);
    for (int call = 0; call < calls; call++) {
        a[call % count] += 1, b[call % count] += 1; /* so that neither can be kept on the device */
        while (bench_timing(1))
            multiply(n, a, b, c);
    }
    bench_answer_doubles(c, count);
}
