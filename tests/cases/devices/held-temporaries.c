// expect: parallel
// hot: blend shift
// steps: main stay on the device
// bytes_to_device: 2.1e6
// bytes_from_device: 8e5
// Each step allocates and frees its own arrays. Those that it keeps stay on the device, and the others never come back.
// A small table of subscripts is inspected again only when it changes.
#include <string.h>

#include "../case.h"

enum { N = 10000 };

static void blend(int n, const double *from, double *to)
{
    for (int i = 0; i < n; i++) to[i] = 0.5 * to[i] + 0.25 * from[i] + 1;
}

static void shift(int n, const int *by, const double *from, double *to)
{
    for (int i = 0; i < n; i++) to[i] = from[i + by[0]] + 0.5 * from[i + by[i % 2]];
}

static double *step(int n, double *v)
{
    double *work = calloc(n, sizeof *work), *next = malloc(n * sizeof *next);
    blend(n, v, work);
    blend(n, work, v);
    memcpy(next, work, n * sizeof *next);
    free(work);
    return next;
}

int main(void)
{
    double *v = doubles(N), *last = doubles(N), *source = doubles(N);
    int offsets[] = {1, 2};
    for (int t = 0; t < 20; t++) {
        double *next = step(N, v);
        blend(N, last, next);
        if (t == 9) offsets[1] = 900;
        shift(N / 2, offsets, source, next);
        free(last);
        last = next;
        printf("%.12e\n", last[t]);
    }
    show("v", v, N);
    show("last", last, N);
    return 0;
}
