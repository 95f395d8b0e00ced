/* Tallies that any thread may add to, and that are printed when the program exits: of time, of calls, and of values. */
#ifndef LOOPWRIGHT_PROFILE_H
#define LOOPWRIGHT_PROFILE_H

#include "lw_measure.h"

enum { LW_TIMES, LW_CALLS, LW_RANGES, LW_REPORTS };

typedef struct lw_tally {
    struct lw_tally *lw_next;
    const char *lw_function, *lw_detail; /* the callee, or the variable */
    char lw_lock;
    long long lw_count, lw_nans;
    long long lw_open, lw_time; /* the runs that have not ended, whose start times are subtracted already */
    double lw_least, lw_most;
} lw_tally;

struct lw_reports {
    char lw_lock, lw_is_printed;
    lw_tally *lw_first[LW_REPORTS];
    const char *lw_files[LW_REPORTS];
};
LW_SHARED struct lw_reports lw_all_reports;
LW_SHARED __thread const char *lw_running;

static __inline__ lw_tally *lw_tally_for(int lw_report, const char *lw_file, const char *lw_function, const char *lw_detail) {
    lw_tally **lw_link = &lw_all_reports.lw_first[lw_report], *lw_it;
    LW_LOCK(lw_all_reports.lw_lock) {}
    while ((lw_it = *lw_link) && (__builtin_strcmp(lw_it->lw_function, lw_function) || __builtin_strcmp(lw_it->lw_detail, lw_detail)))
        lw_link = &lw_it->lw_next;
    if (!lw_it) {
        if (!(lw_it = (lw_tally *)__builtin_calloc(1, sizeof *lw_it))) __builtin_abort();
        lw_it->lw_function = lw_function, lw_it->lw_detail = lw_detail;
        lw_it->lw_least = __builtin_inf(), lw_it->lw_most = -__builtin_inf();
        lw_all_reports.lw_files[lw_report] = lw_file;
        *lw_link = lw_it;
    }
    LW_UNLOCK(lw_all_reports.lw_lock);
    return lw_it;
}

/* ---- Time, with that of the functions called. A recursive run is part of the outermost. ---- */

typedef struct { lw_tally *lw_it; long lw_depth; } lw_stopwatch;

#define LW_PROFILE_TIME(file, function)                                                                                \
    static __thread lw_stopwatch lw_watch;                                                                             \
    __attribute__((__cleanup__(lw_stop_watch), __unused__)) lw_stopwatch *lw_timed = lw_start_watch(&lw_watch, file, function)

static __inline__ void lw_add_time(lw_tally *lw_it, long long lw_calls, long long lw_opened) {
    long long lw_now = lw_opened ? lw_nanoseconds() : 0;
    LW_LOCK(lw_it->lw_lock) {}
    lw_it->lw_count += lw_calls, lw_it->lw_open += lw_opened, lw_it->lw_time -= lw_opened * lw_now;
    LW_UNLOCK(lw_it->lw_lock);
}

static __inline__ lw_stopwatch *lw_start_watch(lw_stopwatch *lw_own, const char *lw_file, const char *lw_function) {
    if (!lw_own->lw_it) lw_own->lw_it = lw_tally_for(LW_TIMES, lw_file, lw_function, "");
    lw_add_time(lw_own->lw_it, 1, !lw_own->lw_depth++);
    return lw_own;
}

static __inline__ void lw_stop_watch(lw_stopwatch **lw_own) {
    if (!--(*lw_own)->lw_depth) lw_add_time((*lw_own)->lw_it, 0, -1);
}

/* ---- Calls. Each function notes who was running, so calls through pointers and from macros count too. ---- */

#define LW_PROFILE_CALL(file, function)                                                                                \
    static __thread lw_tally *lw_last_edge;                                                                            \
    __attribute__((__cleanup__(lw_leave_call), __unused__)) const char *lw_caller = lw_enter_call(&lw_last_edge, file, function)

static __inline__ const char *lw_enter_call(lw_tally **lw_last, const char *lw_file, const char *lw_function) {
    const char *lw_from = lw_running;
    lw_running = lw_function;
    if (!lw_from) return lw_from;
    if (!*lw_last || __builtin_strcmp((*lw_last)->lw_function, lw_from)) *lw_last = lw_tally_for(LW_CALLS, lw_file, lw_from, lw_function);
    __atomic_fetch_add(&(*lw_last)->lw_count, 1, __ATOMIC_RELAXED);
    return lw_from;
}

static __inline__ void lw_leave_call(const char **lw_from) { lw_running = *lw_from; }

/* ---- Ranges. The expression is evaluated once, and gives its value. The variable is `step` more than that. ---- */

#ifdef __cplusplus
#define LW_TYPE_OF(...) auto
#else
#define LW_TYPE_OF(...) __typeof__((__VA_ARGS__) + 0) /* a bit-field has no type of its own */
#endif

#define LW_PROFILE_VALUE(file, function, variable, step, ...)                                                          \
    __extension__({                                                                                                    \
        static __thread lw_tally *lw_range;                                                                            \
        LW_TYPE_OF(__VA_ARGS__) lw_value = (__VA_ARGS__);                                                              \
        if (!lw_range) lw_range = lw_tally_for(LW_RANGES, file, function, variable);                                   \
        lw_add_value(lw_range, (double)(lw_value + (step)));                                                           \
        lw_value;                                                                                                      \
    })

static __inline__ void lw_add_value(lw_tally *lw_it, double lw_number) {
    LW_LOCK(lw_it->lw_lock) {}
    lw_it->lw_count++, lw_it->lw_nans += __builtin_isnan(lw_number) != 0;
    if (lw_number < lw_it->lw_least) lw_it->lw_least = lw_number;
    if (lw_number > lw_it->lw_most) lw_it->lw_most = lw_number;
    LW_UNLOCK(lw_it->lw_lock);
}

/* ---- The reports, in the order of first use ---- */

static __inline__ void lw_print_tally(FILE *lw_to, int lw_report, const lw_tally *lw_it) {
    if (lw_report == LW_TIMES)
        fprintf(lw_to, "%12.6f %12lld  %s\n", (double)(lw_it->lw_time + lw_it->lw_open * lw_nanoseconds()) / 1e9, lw_it->lw_count, lw_it->lw_function);
    else if (lw_report == LW_CALLS)
        fprintf(lw_to, "    \"%s\" -> \"%s\" [label=%lld];\n", lw_it->lw_function, lw_it->lw_detail, lw_it->lw_count);
    else
        fprintf(lw_to, "%14.8g %14.8g %12lld  %s: %s%s\n", lw_it->lw_least, lw_it->lw_most, lw_it->lw_count, lw_it->lw_function, lw_it->lw_detail, lw_it->lw_nans ? " (and NaN)" : "");
}

__attribute__((__destructor__)) static void lw_print_reports(void) {
    static const char *const lw_headings[] = {"     seconds        calls  function\n", "digraph calls {\n",
                                              "         least           most       values  variable\n"};
    if (__atomic_test_and_set(&lw_all_reports.lw_is_printed, __ATOMIC_ACQUIRE)) return;
    for (int lw_report = 0; lw_report < LW_REPORTS; lw_report++) {
        const lw_tally *lw_it = lw_all_reports.lw_first[lw_report];
        if (!lw_it) continue;
        FILE *lw_to = lw_log(lw_all_reports.lw_files[lw_report], stderr);
        fputs(lw_headings[lw_report], lw_to);
        for (; lw_it; lw_it = lw_it->lw_next) lw_print_tally(lw_to, lw_report, lw_it);
        if (lw_report == LW_CALLS) fputs("}\n", lw_to);
    }
}

#endif
