// expect: parallel
// hot: relax total
// steps: main stay on the device
// bytes_to_device: 1e6
// bytes_from_device: 1e6
// Between kernels, the host reads and writes single elements in every way that can be announced.
#include <assert.h>
#include <string.h>

#include "../case.h"

enum { N = 20000, STEPS = 60 };

struct field {
    int width;
    double *now, *next, sum;
};
struct point {
    double x, y;
};

static int stride = 100;
static double history[STEPS], last;

#define AT(i, j) f.now[(i) * stride + (j)]
#define CELL(p, i) ((p)->next[(i) + (p)->width])
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static void relax(int n, const double *from, double *to)
{
    for (int i = 1; i < n - 1; i++) to[i] = 0.25 * from[i - 1] + 0.5 * from[i] + 0.25 * from[i + 1];
}

static double total(int n, const double *v)
{
    double sum = 0;
    for (int i = 0; i < n; i++) sum += v[i];
    return sum;
}

static void kick(struct field *f, int at)
{
    assert(f->width > 0);
    CELL(f, at) += 1;
    (*(f->next + at + 1))++;
}

int main(void)
{
    struct field f = {7, doubles(N), doubles(N), 0};
    for (int t = 0; t < STEPS; t++) {
        printf("before %.12e\n", f.now[t + 1]);
        relax(N, f.now, f.next);
        kick(&f, t);
        double *swap = f.now, copy;
        f.now = f.next;
        f.next = swap;
        AT(1, t) = 2 * AT(1, t + 1);
        struct point *points = (struct point *)f.now, p = points[20];
        points[21] = p;
        ((unsigned char *)f.now)[8 * 50 + 5] ^= 1;
        memcpy(&copy, f.now + 30, sizeof copy);
        memmove(f.now + 60, f.now + 62, 8 * sizeof(double));
        for (int k = 0; k < 3; k++) f.now[70 + k] -= 0.125;
        const double *v = f.now;
        last = LARGER(v[t], v[t + 9]);
        f.now[5] = total(N, f.now) / N;
        f.now[6] += total(N, f.now) / N;
        history[t] = f.sum = last + copy;
        if (!isfinite(v[3])) exit(1);
    }
    show("now", f.now, N);
    show("history", history, STEPS);
    return 0;
}
