/* Where woven code reports. Like the other lw_ headers, it needs no flags and no library, in C99 or C++.
 * State is weak, so that all the files of a program share it. */
#ifndef LOOPWRIGHT_LOG_H
#define LOOPWRIGHT_LOG_H

#include <errno.h>
#include <stdio.h>

#define LW_SHARED __attribute__((__weak__))
#define LW_LOCK(lock) while (__atomic_test_and_set(&(lock), __ATOMIC_ACQUIRE))
#define LW_UNLOCK(lock) __atomic_clear(&(lock), __ATOMIC_RELEASE)

enum { LW_MOST_LOGS = 64 };

struct lw_logs {
    char lw_lock;
    int lw_count;
    const char *lw_names[LW_MOST_LOGS];
    FILE *lw_files[LW_MOST_LOGS];
};
LW_SHARED struct lw_logs lw_all_logs;

/* The file of this name, emptied when a run first uses it; or `otherwise`, for no name. */
static __inline__ FILE *lw_log(const char *lw_name, FILE *lw_otherwise) {
    struct lw_logs *lw_logs = &lw_all_logs;
    int lw_at = 0, lw_error = errno;
    if (!lw_name || !*lw_name) return lw_otherwise;
    LW_LOCK(lw_logs->lw_lock) {}
    while (lw_at < lw_logs->lw_count && __builtin_strcmp(lw_logs->lw_names[lw_at], lw_name)) lw_at++;
    if (lw_at == lw_logs->lw_count && lw_at < LW_MOST_LOGS) {
        lw_logs->lw_names[lw_logs->lw_count++] = lw_name;
        lw_logs->lw_files[lw_at] = fopen(lw_name, "w");
        if (!lw_logs->lw_files[lw_at]) fprintf(stderr, "loopwright: cannot write %s, so its text follows here\n", lw_name);
    }
    LW_UNLOCK(lw_logs->lw_lock);
    errno = lw_error;
    return lw_at < LW_MOST_LOGS && lw_logs->lw_files[lw_at] ? lw_logs->lw_files[lw_at] : stderr;
}

#endif
