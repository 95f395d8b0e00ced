// expect: parallel
// hot: blend
// steps: main stay on the device
// bytes_to_device: 2.1e6
// bytes_from_device: 4e5
// Each step allocates and frees its own arrays. Those that it keeps stay on the device, and the others never come back.
#include <string.h>

#include "../case.h"

enum { N = 10000 };

static void blend(int n, const double *from, double *to)
{
    for (int i = 0; i < n; i++) to[i] = 0.5 * to[i] + 0.25 * from[i] + 1;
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
    double *v = doubles(N), *last = doubles(N);
    for (int t = 0; t < 20; t++) {
        double *next = step(N, v);
        blend(N, last, next);
        free(last);
        last = next;
        printf("%.12e\n", last[t]);
    }
    show("v", v, N);
    show("last", last, N);
    return 0;
}
