// expect: parallel
// hot: smooth brighten accumulate
// declined: stream
// steps: smooth copied while the kernels run
// steps: accumulate copied while the kernels run
// bytes_to_device: 3.06e6
// bytes_from_device: 2.89e6
// Each frame goes up once and comes back once, whatever leaves the loop. The temporary never travels.
#include "../case.h"

enum { N = 10000, FRAMES = 12 };

static int smooth(long frames, const double *in, const double *weights, double *out)
{
    double *between = malloc(N * sizeof *between);
    if (!between) return 1;
#pragma loopwright stream
    for (long t = 0; t < frames; t++) {
        const double *from = in + t * N;
        for (int i = 0; i < N; i++) between[i] = weights[i] * from[i];
        if (t == 20) continue;
        for (int i = 0; i < N; i++) out[t * N + i] = between[i] + between[N - 1 - i];
    }
    free(between);
    return 0;
}

static void brighten(const double *from, double *to)
{
    for (int i = 0; i < N; i++) to[i] = from[i] + 0.5 * from[i + N];
}

static long accumulate(const double *in, double *total, double *out)
{
    long t = 0;
#pragma loopwright stream
    while (1) {
        brighten(in + t * N, out + t * N);
        for (int i = 0; i < N; i++) total[i] += out[t * N + i];
        if (t % 5 == 4) printf("%.12e\n", out[(t - 3) * N + 1]);
        if (++t == FRAMES - 1) return t;
    }
}

int main(void)
{
    double *in = doubles(FRAMES * N), *out = doubles(FRAMES * N), *weights = doubles(N), *total = doubles(N);
    if (smooth(FRAMES, in, weights, out)) return 1;
    show("smooth", out, FRAMES * N);
    printf("%ld\n", accumulate(in, total, out));
    show("bright", out, FRAMES * N);
    show("total", total, N);
#pragma loopwright stream
    for (int t = 0; t < FRAMES; t++)
        for (int i = 0; i < N; i++) out[t * N + i] = 2 * in[t * N + i];
    show("doubled", out, FRAMES * N);
    return 0;
}
