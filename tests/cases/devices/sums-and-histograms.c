// expect: reduction histogram spmv scan argmax
// hot: statistics norms_of_rows sparse counted weighted offsets largest softmax balanced
// steps: sparse teams of threads share loop i
// Every way in which threads combine their parts, at sizes that fill no group evenly.
#include "../case.h"

double statistics(int rows, int columns, const double *a, double *least) {
    double sum = 0;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            sum += a[i * columns + j];
            if (a[i * columns + j] < *least) *least = a[i * columns + j];
        }
    return sum;
}

double norms_of_rows(int rows, int columns, const double *a) {
    double total = 0;
    for (int i = 0; i < rows; i++) {
        double squares = 0;
        for (int j = 0; j < columns; j++) squares += a[i * columns + j] * a[i * columns + j];
        total += sqrt(squares);
    }
    return total;
}

void softmax(int rows, int columns, const double *a, double *out) {
    for (int i = 0; i < rows; i++) {
        double sum = 0;
        for (int j = 0; j < columns; j++) sum += out[i * columns + j] = exp(a[i * columns + j]);
        for (int j = 0; j < columns; j++) out[i * columns + j] /= sum;
    }
}

// One thread of a team stores what all of them read next.
void balanced(int n, int steps, double *a, double *diagonal) {
    for (int i = 0; i < n; i++) {
        diagonal[i] = 1;
        for (int t = 0; t < steps; t++) {
            double sum = diagonal[i];
            for (int j = 0; j < n; j++) sum += a[i * n + j];
            for (int j = 0; j < n; j++) {
                a[i * n + j] /= sum;
                if (j == i) diagonal[i] = a[i * n + j];
            }
        }
    }
}

void sparse(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
    for (int i = 0; i < n; i++) {
        y[i] = 1;
        for (int k = start[i]; k < start[i + 1]; k++) y[i] += value[k] * x[column[k]];
    }
}

void counted(int n, const int *bin, int *counts) {
    for (int i = 0; i < n; i++) counts[bin[i]] -= 2;
}

void weighted(int n, const int *bin, const double *weight, double *sums) {
    for (int i = 0; i < n; i++) sums[bin[i]] += weight[i];
}

int offsets(int n, const int *length, int *start) {
    int total = 0;
    for (int i = 0; i < n; i++) {
        start[i] = total;
        total += length[i];
    }
    return total;
}

int largest(int n, const int *v) {
    int at = 0, best = v[0];
    for (int i = 1; i < n; i++)
        if (v[i] > best) best = v[i], at = i;
    return at;
}

int main(void) {
    enum { N = 20011, ROWS = 131, COLUMNS = 149 };
    double *a = doubles(N), *out = doubles(N), least = 9;
    int *bin = integers(N, 77), *counts = integers(80, 5), *start = integers(N, 1);
    printf("sum %.15e\n", statistics(ROWS, COLUMNS, a, &least));
    printf("least %.15e\n", least);
    printf("norms %.15e\n", norms_of_rows(ROWS, COLUMNS, a));
    softmax(ROWS, COLUMNS, a, out);
    show("softmax", out, N);
    balanced(ROWS, 3, doubles(N), out);
    show("balanced", out, ROWS);
    printf("total %d\n", offsets(N, bin, start));
    show_integers("start", start, N);
    sparse(400, start, bin, a, a + 3, out);
    show("sparse", out, N);
    counted(N, bin, counts + 2);
    show_integers("counts", counts, 80);
    weighted(N, bin, a, out + 1);
    show("weighted", out, 80);
    printf("first of the largest %d\n", largest(N, bin));
    return 0;
}
