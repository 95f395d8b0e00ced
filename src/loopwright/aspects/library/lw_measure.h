/* Spans: how much a counter, such as the clock, has grown between two places. */
#ifndef LOOPWRIGHT_MEASURE_H
#define LOOPWRIGHT_MEASURE_H

#include "lw_log.h"

/* It sets `why` if it has no figure. */
typedef double lw_counter(const char **lw_why);

typedef struct {
    lw_counter *lw_read;
    double lw_scale;
    const char *lw_prefix, *lw_unit, *lw_file; /* nothing is printed without a prefix */
    const char *lw_why;
    double lw_start;
} lw_interval;

__attribute__((__unused__)) typedef double lw_measured;

/* The arguments are the span's fields, up to its file. A scope also ends at any way out of its block.
   A span and its figure are declared beforehand, since C++ lets no jump pass an initialiser. */
#define LW_SPAN(span, ...) span = lw_open_interval(__VA_ARGS__)
#define LW_SCOPE(span, ...) \
    __attribute__((__cleanup__(lw_close_interval), __unused__)) lw_interval LW_SPAN(span, __VA_ARGS__)
#define LW_SPAN_END(span, figure) figure = lw_close_interval(&span)

/* Declared here, since a strict -std hides it in <time.h>. */
struct lw_moment { long lw_seconds, lw_nanoseconds; };
extern int lw_read_clock(int lw_clock, struct lw_moment *lw_now) __asm__("clock_gettime");

static __inline__ long long lw_nanoseconds(void) {
    enum { LW_MONOTONIC = 1 };
    struct lw_moment lw_now;
    lw_read_clock(LW_MONOTONIC, &lw_now);
    return lw_now.lw_seconds * 1000000000LL + lw_now.lw_nanoseconds;
}

static __inline__ double lw_seconds(const char **lw_why) {
    (void)lw_why;
    return (double)lw_nanoseconds() / 1e9;
}

static __inline__ lw_interval lw_open_interval(lw_counter *lw_read, double lw_scale, const char *lw_prefix,
                                               const char *lw_unit, const char *lw_file) {
    lw_interval lw_new = {lw_read, lw_scale, lw_prefix, lw_unit, lw_file, NULL, 0};
    lw_new.lw_start = lw_read(&lw_new.lw_why);
    return lw_new;
}

/* NaN where there is no figure. Only the first end of a span prints. */
static __inline__ double lw_close_interval(lw_interval *lw_it) {
    double lw_figure = (lw_it->lw_read(&lw_it->lw_why) - lw_it->lw_start) * lw_it->lw_scale;
    int lw_error = errno;
    if (lw_it->lw_prefix && lw_it->lw_why)
        fprintf(lw_log(lw_it->lw_file, stdout), "%sunavailable (%s)\n", lw_it->lw_prefix, lw_it->lw_why);
    else if (lw_it->lw_prefix)
        fprintf(lw_log(lw_it->lw_file, stdout), "%s%f%s\n", lw_it->lw_prefix, lw_figure, lw_it->lw_unit);
    lw_it->lw_prefix = NULL;
    errno = lw_error;
    return lw_it->lw_why ? __builtin_nan("") : lw_figure;
}

#endif
