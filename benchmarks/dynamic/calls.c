/* Prints the processor time of one call of a function that does next to nothing, in nanoseconds. */
#include <stdio.h>
#include <time.h>

enum { CALLS = 100000000, SIZES = 1024 };
int sizes[SIZES];

__attribute__((noipa)) int work(int n) { return n + 1; }
__attribute__((noipa)) int work_small(int n) { return n + 1; }

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

int main(void) {
    long total = 0;
    for (int i = 0; i < SIZES; i++) sizes[i] = i % 128;
    double start = nanoseconds();
    for (int i = 0; i < CALLS; i++) total += work(sizes[i % SIZES]);
    printf("%f\n", (nanoseconds() - start) / CALLS);
    return total == 0;
}
