// expect: same
// declined: not-rewritable
// flags: -fopenmp
// Inside each parallel loop a member's name means the thread's copy, which `this` does not lead to.
#include "../case.h"

#define SUMMED reduction(+ : total)

struct Base { double total = 3; };
struct Grid : Base {
    int n = 90, row = 0;
    double scale = 1, *a = doubles(90 * 90), *b = doubles(90 * 90);

    void sum() {
#pragma omp parallel for reduction(+ : total)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) total += a[j * n + i];
    }
    void sum_by_macro() {
#pragma omp parallel for SUMMED
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) this->total += a[j * n + i];
    }
    void scaled() {
#pragma omp parallel for private(scale)
        for (int i = 0; i < n; i++) {
            scale = i;
            for (int j = 0; j < n; j++) b[i * n + j] += scale * a[j * n + i];
        }
    }
    void counted() {
#pragma omp parallel for
        for (row = 0; row < n; row++)
            for (int j = 0; j < n; j++) b[row * n + j] += a[j * n + row];
    }
};

int main() {
    Grid grid;
    grid.sum(), grid.sum_by_macro(), grid.scaled(), grid.counted();
    show("total", &grid.total, 1);
    show("b", grid.b, 90 * 90);
}
