/* Prints the processor time of one call of a function that does next to nothing, in nanoseconds. */
#include <stdio.h>
#include <time.h>

enum { CALLS = 100000000, SIZES = 1024 };
int sizes[SIZES];

__attribute__((noipa)) int work(int n) { return n + 1; }
__attribute__((noipa)) int work_small(int n) { return n + 1; }

int main(void) {
    long total = 0;
    for (int i = 0; i < SIZES; i++) sizes[i] = i % 128;
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++) total += work(sizes[i % SIZES]);
    printf("%f\n", 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
    return total == 0;
}
