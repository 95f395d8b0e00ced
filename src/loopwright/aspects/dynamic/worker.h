#ifndef LW_DYNAMIC_WORKER
#define LW_DYNAMIC_WORKER
/* One thread runs the bodies of `apply dynamic par`, in order. The program waits for it at exit, or if it lags far.
   A caller takes a ticket for a place in a ring. The lock is only for starting the worker, and for waking it. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
enum { LW_SLOTS = 8, LW_JOBS = 4096, LW_BATCH = 256, LW_PATIENCE = 200 };
enum { LW_UNHIRED, LW_AT_WORK, LW_ABSENT };
typedef union { lw_integer integer; double real; int truth; char *string; const volatile void *pointer; } lw_slot;
typedef struct { void (*body)(lw_slot *); lw_slot slots[LW_SLOTS]; } lw_job;
#define LW_OWN_LINE __attribute__((aligned(128)))
#define LW_SEEN(lw_it) __atomic_load_n(&(lw_it), __ATOMIC_SEQ_CST)
#define LW_TELL(lw_it, lw_value) __atomic_store_n(&(lw_it), lw_value, __ATOMIC_RELEASE)
struct lw_worker {
    struct { unsigned long tickets; /* so far, with its own */ lw_job job; } ring[LW_JOBS];
    unsigned long given LW_OWN_LINE;
    unsigned long done LW_OWN_LINE; /* it lags by up to a batch while the worker is busy */
    int state, is_asleep, is_ending;
    pthread_t thread;
};
__attribute__((weak)) struct lw_worker lw_worker1;
__attribute__((weak)) pthread_mutex_t lw_worker1_lock = PTHREAD_MUTEX_INITIALIZER;
__attribute__((weak)) pthread_cond_t lw_worker1_news = PTHREAD_COND_INITIALIZER;
__attribute__((weak)) __thread int lw_worker1_is_me;

LW_HELPER char *lw_copy(const char *text) {
    char *copy = text ? (char *)malloc(__builtin_strlen(text) + 1) : NULL;
    return copy ? __builtin_strcpy(copy, text) : copy;
}
LW_HELPER int lw_is_alone(void) { return lw_worker1_is_me || LW_SEEN(lw_worker1.state) != LW_AT_WORK; }
LW_HELPER void lw_await(unsigned long ticket) {
    while ((long)(ticket - LW_SEEN(lw_worker1.done)) > 0 && !lw_is_alone()) sched_yield();
}
LW_HELPER void lw_catch_up(void) { lw_await(LW_SEEN(lw_worker1.given)); }
LW_HELPER void lw_wake_worker(void) {
    pthread_mutex_lock(&lw_worker1_lock);
    pthread_cond_signal(&lw_worker1_news);
    pthread_mutex_unlock(&lw_worker1_lock);
}
/* Returns 0 if the program is ending. */
LW_HELPER int lw_sleep(unsigned long done) {
    pthread_mutex_lock(&lw_worker1_lock);
    __atomic_store_n(&lw_worker1.is_asleep, 1, __ATOMIC_SEQ_CST);
    while (LW_SEEN(lw_worker1.given) == done && !LW_SEEN(lw_worker1.is_ending))
        pthread_cond_wait(&lw_worker1_news, &lw_worker1_lock);
    LW_TELL(lw_worker1.is_asleep, 0);
    pthread_mutex_unlock(&lw_worker1_lock);
    return LW_SEEN(lw_worker1.given) != done;
}
LW_HELPER void *lw_work(void *nothing) {
    unsigned long done = 0;
    int idle = 0;
    lw_worker1_is_me = 1;
    while (idle < LW_PATIENCE || lw_sleep(done)) {
        for (; LW_SEEN(lw_worker1.ring[done % LW_JOBS].tickets) == done + 1; idle = 0) {
            lw_job *job = &lw_worker1.ring[done % LW_JOBS].job;
            job->body(job->slots);
            if (++done % LW_BATCH == 0) LW_TELL(lw_worker1.done, done);
        }
        if (!idle++) LW_TELL(lw_worker1.done, done);
        sched_yield();
    }
    LW_TELL(lw_worker1.state, LW_ABSENT);
    return nothing;
}
LW_HELPER void lw_end_worker(void) {
    if (lw_is_alone()) return;
    LW_TELL(lw_worker1.is_ending, 1);
    lw_wake_worker();
    pthread_join(lw_worker1.thread, NULL);
}
LW_HELPER void lw_after_fork(void) { lw_worker1.state = LW_ABSENT; }
LW_HELPER void lw_hire_worker(void) {
    pthread_mutex_lock(&lw_worker1_lock);
    if (LW_SEEN(lw_worker1.state) == LW_UNHIRED) {
        int has_failed = pthread_atfork(NULL, NULL, lw_after_fork) || atexit(lw_end_worker) ||
                         pthread_create(&lw_worker1.thread, NULL, lw_work, NULL);
        LW_TELL(lw_worker1.state, has_failed ? LW_ABSENT : LW_AT_WORK);
    }
    pthread_mutex_unlock(&lw_worker1_lock);
}
/* Without a worker, the caller runs the job. */
LW_HELPER void lw_hand_over(lw_job *job) {
    unsigned long ticket;
    if (LW_SEEN(lw_worker1.state) == LW_UNHIRED) lw_hire_worker();
    if (lw_is_alone()) {
        job->body(job->slots);
        return;
    }
    ticket = __atomic_add_fetch(&lw_worker1.given, 1, __ATOMIC_SEQ_CST);
    lw_await(ticket - LW_JOBS);
    lw_worker1.ring[(ticket - 1) % LW_JOBS].job = *job;
    LW_TELL(lw_worker1.ring[(ticket - 1) % LW_JOBS].tickets, ticket);
    if (LW_SEEN(lw_worker1.is_asleep)) lw_wake_worker();
}
#endif
