/* Loops whose shares of the time are certain: each spends a set amount of processor time, whatever the machine. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void spend(int milliseconds);

static inline __attribute__((always_inline)) void inlined(int count) {
    for (int i = 0; i < count; i++) /* inlined */
        spend(10);
}

int main(int argc, char **argv) {
    int count = atoi(argv[1]);
    for (int i = 0; i < argc - 2; i++) puts(argv[i]); /* idle */
    for (int i = 0; i < count; i++) spend(10); /* light */
    for (int step = 0; step < 2; step++) { /* steps */
        printf("%d\n", step);
        inlined(2 * count);
    }
    spend(10 * count);
    return 0;
}
