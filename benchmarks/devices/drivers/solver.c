/* solver SCALE fixed|watched ITERATIONS...: times one solve for each count. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "devices/contenders.h"

enum { LONGEST_ROW = 19 };

/* The same from either end. One edge in six has none, so that rows differ in length. */
static double weight(int from, int to) {
    unsigned long long low = from < to ? from : to, high = from < to ? to : from;
    unsigned long long hash = (low * 0x9e3779b97f4a7c15ULL ^ high) * 0xbf58476d1ce4e5b9ULL;
    return (hash >> 40) % 6 ? 0.5 + (double)(hash >> 54) / 1024 : 0;
}

static int append_row(csr *a, int at, int side, int row) {
    int x = row % side, y = row / side % side, z = row / side / side, diagonal = at;
    double sum = 0.01;
    for (int k = z - 1; k <= z + 1; k++)
        for (int j = y - 1; j <= y + 1; j++)
            for (int i = x - 1; i <= x + 1; i++) {
                int is_outside = i < 0 || j < 0 || k < 0 || i == side || j == side || k == side;
                if (is_outside || (i != x && j != y && k != z))
                    continue;
                int column = (k * side + j) * side + i;
                double value = column == row ? 0 : weight(row, column);
                if (column == row)
                    diagonal = at;
                else if (value == 0)
                    continue;
                sum += value;
                a->columns[at] = column, a->values[at++] = -value;
            }
    a->values[diagonal] = sum;
    return at;
}

/* A shifted Laplacian on a cube, with about 16 entries in a row. */
static csr laplacian(int side) {
    int rows = side * side * side;
    size_t room = (size_t)rows * LONGEST_ROW;
    csr a = {rows, calloc(rows + 1, sizeof(int)), malloc(room * sizeof(int)), malloc(room * sizeof(double))};
    if (!a.starts || !a.columns || !a.values)
        exit(1);
    for (int row = 0; row < rows; row++)
        a.starts[row + 1] = append_row(&a, a.starts[row], side, row);
    return a;
}

int main(int argc, char **argv) {
    bench_setup(argc, argv);
    csr a = laplacian(bench_size(122, 3));
    double *b = bench_doubles(a.rows, -1, 1), *x = bench_doubles(a.rows, 0, 1);
    printf("rows %d\nentries %d\n", a.rows, a.starts[a.rows]);
    for (int run = 3; run < argc; run++)
        while (bench_timing(1)) {
            if (!strcmp(argv[2], "fixed"))
                solve_fixed(&a, b, x, atoi(argv[run]));
            else
                solve_watched(&a, b, x, atoi(argv[run]), 0); /* never reached, so that the count is known */
        }
    bench_answer_doubles(x, a.rows);
}
