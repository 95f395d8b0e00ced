// expect: parallel
// hot: main
// steps: main stay on the device
// flags: -fopenmp
// Loops under OpenMP that became kernels are held. Those that did not see the program's memory from every thread.
#include "../case.h"

enum { N = 5000 };

static void perturb(double *v)
{
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
        volatile double step = i % 3;
        v[i] += step;
    }
}

int main(void)
{
    double *v = doubles(N), sum = 0;
    for (int t = 0; t < 9; t++) {
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < N; i++) sum += v[i] = 0.5 * v[i] + 1;
        if (t % 2) printf("%.12e\n", sum);
        if (t % 4 == 2) perturb(v);
    }
    show("v", v, N);
    return 0;
}
