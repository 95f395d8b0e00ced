#ifndef LW_DYNAMIC_WORKER
#define LW_DYNAMIC_WORKER
/* One thread runs the bodies of `apply dynamic par`, in order. The program waits for it at exit, or if it lags far. */
#include <pthread.h>
#include <stdlib.h>
enum { LW_SLOTS = 8, LW_JOBS = 256 };
typedef union { lw_integer integer; double real; int truth; char *string; const volatile void *pointer; } lw_slot;
typedef struct { void (*body)(lw_slot *); lw_slot slots[LW_SLOTS]; } lw_job;
__attribute__((weak)) pthread_mutex_t lw_worker1_lock = PTHREAD_MUTEX_INITIALIZER;
__attribute__((weak)) pthread_cond_t lw_worker1_news = PTHREAD_COND_INITIALIZER;
struct lw_worker { lw_job jobs[LW_JOBS]; unsigned given, done; int is_started, is_absent, is_ending; pthread_t thread; };
__attribute__((weak)) struct lw_worker lw_worker1;

LW_HELPER char *lw_copy(const char *text) {
    char *copy = text ? (char *)malloc(__builtin_strlen(text) + 1) : NULL;
    return copy ? __builtin_strcpy(copy, text) : copy;
}
LW_HELPER int lw_is_alone(void) {
    return lw_worker1.is_absent || (lw_worker1.is_started && pthread_equal(lw_worker1.thread, pthread_self()));
}
LW_HELPER void lw_await(unsigned most_pending) {
    while (!lw_is_alone() && lw_worker1.given - lw_worker1.done > most_pending)
        pthread_cond_wait(&lw_worker1_news, &lw_worker1_lock);
}
LW_HELPER void lw_catch_up(void) {
    pthread_mutex_lock(&lw_worker1_lock);
    lw_await(0);
    pthread_mutex_unlock(&lw_worker1_lock);
}
LW_HELPER void *lw_work(void *nothing) {
    pthread_mutex_lock(&lw_worker1_lock);
    while (lw_worker1.given != lw_worker1.done || !lw_worker1.is_ending) {
        lw_job *job = &lw_worker1.jobs[lw_worker1.done % LW_JOBS];
        if (lw_worker1.given == lw_worker1.done) {
            pthread_cond_wait(&lw_worker1_news, &lw_worker1_lock);
            continue;
        }
        pthread_mutex_unlock(&lw_worker1_lock);
        job->body(job->slots);
        pthread_mutex_lock(&lw_worker1_lock);
        lw_worker1.done++;
        pthread_cond_broadcast(&lw_worker1_news);
    }
    lw_worker1.is_absent = 1;
    pthread_mutex_unlock(&lw_worker1_lock);
    return nothing;
}
LW_HELPER void lw_end_worker(void) {
    int must_join;
    pthread_mutex_lock(&lw_worker1_lock);
    must_join = lw_worker1.is_ending = !lw_is_alone();
    pthread_cond_broadcast(&lw_worker1_news);
    pthread_mutex_unlock(&lw_worker1_lock);
    if (must_join) pthread_join(lw_worker1.thread, NULL);
}
LW_HELPER void lw_after_fork(void) {
    pthread_mutex_init(&lw_worker1_lock, NULL);
    pthread_cond_init(&lw_worker1_news, NULL);
    lw_worker1.is_absent = 1;
}
/* Without a worker, the caller runs the job. */
LW_HELPER void lw_hand_over(lw_job *job) {
    int is_alone;
    pthread_mutex_lock(&lw_worker1_lock);
    if (!lw_worker1.is_started) {
        lw_worker1.is_started = 1;
        lw_worker1.is_absent = pthread_atfork(NULL, NULL, lw_after_fork) || atexit(lw_end_worker) ||
                               pthread_create(&lw_worker1.thread, NULL, lw_work, NULL);
    }
    lw_await(LW_JOBS - 1);
    is_alone = lw_is_alone();
    if (!is_alone) {
        lw_worker1.jobs[lw_worker1.given++ % LW_JOBS] = *job;
        pthread_cond_broadcast(&lw_worker1_news);
    }
    pthread_mutex_unlock(&lw_worker1_lock);
    if (is_alone) job->body(job->slots);
}
#endif
