/* No loop at all, so the optimiser need not start. */
#include <stdio.h>
#include <stdlib.h>

void fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(EXIT_FAILURE);
}
