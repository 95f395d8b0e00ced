/* stencil SCALE STEPS */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"
#include "devices/contenders.h"

int main(int argc, char **argv) {
    bench_setup(argc, argv);
    int n = bench_size(8192, 2), steps = argc > 2 ? atoi(argv[2]) : 2;
    size_t count = (size_t)n * n;
    double *a = bench_doubles(count, 0, 1), *b = bench_doubles(count, 0, 1);
    printf("size %d\n", n);
    while (bench_timing(1))
        relax(n, steps, a, b);
    bench_answer_doubles(a, count);
}
