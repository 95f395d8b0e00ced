// expect: parallel
// hot: last_counter one_global
// flags: -fopenmp
// A directive acts on the variables that its bare names mean, and on the loop that follows it in the same function.
#include <cstdio>

enum { N = 400000 };
static double a[N], b[N], spare;
namespace settings {
double t = 3;
}

int last_counter(int n) {
    int i = -5;
#pragma omp parallel loop
    for (i = 0; i < n; i++) a[i] = b[i] + 1;
    return i;
}

void namesakes(int n) {
    double t;
#pragma omp parallel for private(t)
    for (int i = 0; i < n; i++) t = b[i] + 1, a[i] += t * settings::t;
}

void only_the_namesake(int n) {
    double t;
#pragma omp parallel for private(t)
    for (int i = 0; i < n; i++) a[i] += b[i] * settings::t;
}

void one_global(int n) {
#pragma omp parallel for private(spare)
    for (int i = 0; i < n; i++) spare = b[i] + 1, a[i] += spare * spare;
}

static int after_a_local_class(double *row, int n) {
    int j = 0;
    struct Local {
        static void clear(double *row, int n) {
#pragma omp parallel for
            for (int k = 0; k < n; k++) row[k] = 0;
        }
    };
    for (j = 0; j < n; j++) row[j] += 1;
    return j;
}

void rows(int m, int n) {
    for (int i = 0; i < m; i++) b[i] = after_a_local_class(a + i * n, n);
}

int main() {
    for (volatile int i = 0; i < N; i = i + 1) b[i] = i % 7;
    const int last = last_counter(N);
    namesakes(N), only_the_namesake(N), one_global(N), rows(400, 1000);
    std::printf("%d %g %g %g\n", last, a[8], b[3], spare);
}
