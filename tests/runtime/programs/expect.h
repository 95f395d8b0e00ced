/* What the test programs share. Each takes the name of one of its cases as its argument. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loopwright.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define CASE(name) \
    static void name(void); \
    __attribute__((constructor)) static void offer_##name(int count, char **arguments) { \
        if (count > 1 && !strcmp(arguments[1], #name)) chosen = name; \
    } \
    static void name(void)

static void (*chosen)(void);

int main(void) {
    EXPECT(chosen);
#ifndef UNSTARTED
    static lw_site site = {"start", "", "", 0, NULL, 0, 0, 0, 0, NULL};
    lw_enter(&site, 0); /* reads the environment, as the first kernel would */
#endif
    chosen();
    return 0;
}

/* From 0 to count - 1, the same on every run. */
static inline long pick(long count) {
    static __thread unsigned long state = 1;
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    return (long)(state >> 33) % count;
}
