/* Loops that tangle the bookkeeping of three parts. */
#include <stdio.h>
#include <stdlib.h>

enum { LONG = 60000 };

static double *numbers(long count) {
    double *made = malloc(count * sizeof *made);
    for (volatile long i = 0; i < count; i++) made[i] = 1 + i * 7 % 101;
    return made;
}

static void show(const char *name, const double *values, long count) {
    volatile double sum = 0;
    for (long i = 0; i < count; i++) sum += values[i] * (1 + i % 7);
    printf("%s %.17g\n", name, sum);
}

void gather(int n, const int *places, const double *from, double *to) {
    for (int i = 0; i < n; i++) to[i] += from[places[i]];
}

/* The second call outgrows the ranks' room for the places, which change before the third. */
void regather(int n, int *places, const double *from, double *to) {
    for (int t = 0; t < 3; t++) {
        gather(t ? n : n / 4, places, from, to);
        printf("gathered %.17g\n", to[t ? n - 1 : 0]);
        if (t == 1) places[n - 1] = 5;
    }
}

/* The last of three ranks gets `high[0]`, which nobody wrote, and its neighbours, which rank 0 did. Between those two
 * moves comes one from rank 1. */
void seam(int n, double *low, double *high, double *out) {
    for (int t = 0; t < 2; t++) {
        for (int i = 0; i < n; i++) low[i] += i, high[i + 1] += t;
        for (int i = 0; i < n; i++) out[i] = i < 2 * n / 3 ? 0 : low[i - 1] + high[i - 2 * n / 3];
    }
}

/* It reads a sum that it has just added to. */
void tally_and_look(int n, const double *x, double *sums, double *seen) {
    for (int i = 0; i < n; i++)
        if (x[i] > 9) sums[0] += x[i], sums[i + 1] += x[i], seen[i] = sums[i + 1];
}

int main(void) {
    int n = LONG, *places = malloc(n * sizeof *places);
    double *a = numbers(2 * n + 9), *b = numbers(n + 1), *c = numbers(n);
    for (volatile int i = 0; i < n; i++) places[i] = i;
    regather(n, places, a, b), show("regather", b, n);
    seam(n, a, a + n + 4, b), show("seam", b, n);
    tally_and_look(n, a, b, c), show("tally", b, n + 1), show("seen", c, n);
    return 0;
}
