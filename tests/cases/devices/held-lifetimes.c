// expect: parallel
// hot: square add
// steps: main they are copied for held-lifetimes.c
// Memory that kernels have used is given back, and then used for something else, while a hold goes on.
#include <string.h>

#include "../case.h"

enum { N = 3000, M = 256 };
struct pair {
    double v[2];
};

static void square(int n, const double *from, double *to)
{
    for (int i = 0; i < n; i++) to[i] = from[i] * from[i] * 0.5;
}

static void add(int n, const double *from, double *to)
{
    for (int i = 0; i < n; i++) to[i] = 0.25 * to[i] + 0.25 * from[i];
}

__attribute__((noinline)) static double on_the_stack(double *v, int t)
{
    double squares[M], seeds[M] = {1, 2, t};
    square(M, v, squares);
    if (t % 4 == 3) return squares[7];
    add(M, seeds, v);
    add(M, squares, seeds);
    return seeds[2];
}

__attribute__((noinline)) static double of_any_length(int n, double *v)
{
    double squares[n];
    square(n, v, squares);
    add(n, squares, v);
    return squares[n - 1];
}

__attribute__((noinline)) static double by_value(struct pair p, double *v)
{
    add(2, v, p.v);
    add(2, p.v, v);
    return p.v[1];
}

__attribute__((noinline)) static double in_the_same_place(const double *v)
{
    double few[M];
    memcpy(few, v, sizeof few);
    return few[3] + few[M - 1];
}

int main(void)
{
    int n = N;
    double *v = doubles(n), *w = doubles(n);
    for (int t = 0; t < 12; t++) {
        struct pair p = {{t, -t}};
        printf("%.12e\n", on_the_stack(v, t));
        printf("%.12e\n", in_the_same_place(v));
        printf("%.12e\n", of_any_length(100 + t, v));
        printf("%.12e\n", by_value(p, v));
        if (t % 3 == 1) {
            free(w);
            w = calloc(n, sizeof *w);
        }
        if (t == 5) v = realloc(v, 40 * N * sizeof *v);
        if (t % 5 == 2) {
            double *literal = (double[]){t, 2, 3};
            add(3, literal, v);
        }
        add(n, w, v);
        square(n, v, w);
    }
    show("v", v, n);
    show("w", w, n);
    return 0;
}
