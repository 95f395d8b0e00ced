/* Kernels in a program with threads of its own. The tests set OMP_NUM_THREADS=4. */
#include "workload.h"

#include <sched.h>
#include <signal.h>
#include <ucontext.h>

static pthread_barrier_t together;
static int most_threads, rounds_done;

static void *work_together(void *place) {
    pthread_barrier_wait(&together);
    for (int round = 0; round < 3; round++) work(place);
    if (pthread_barrier_wait(&together)) most_threads = count_threads();
    pthread_barrier_wait(&together);
    return NULL;
}

static void start_at_once(int count) {
    pthread_t threads[DESKS];
    pthread_barrier_init(&together, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) threads[i] = start(work_together, &desks[i]);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

CASE(a_few_start_at_once) { start_at_once(3); }

CASE(all_start_at_once) {
    char **usual = environ;
    start_at_once(DESKS);
    EXPECT(most_threads <= 1 + DESKS + 4 * 3 && environ == usual);
    work(&desks[0]);
    for (int i = 1; i < DESKS; i++) EXPECT(desks[i].sum == desks[0].sum);
}

static int entered, released;

static void hold(const void *frame, long first, long last, int thread) {
    (void)frame, (void)first, (void)last, (void)thread;
    __atomic_fetch_add(&entered, 1, __ATOMIC_SEQ_CST);
    while (!__atomic_load_n(&released, __ATOMIC_SEQ_CST)) usleep(100);
}

static void *occupy(void *unused) {
    lw_parallel_for(hold, NULL, 0, 3, 4, LW_BLOCKS);
    return unused;
}

static pthread_t occupier;

static void release_in_second_share(const void *frame, long first, long last, int thread) {
    (void)first, (void)last;
    ((int *)frame)[thread] = gettid();
    if (thread != 1) return;
    __atomic_store_n(&released, 1, __ATOMIC_SEQ_CST);
    pthread_join(occupier, NULL);
}

CASE(a_caller_works_alone_until_processors_are_free) {
    int ran_on[4];
    occupier = start(occupy, NULL);
    while (__atomic_load_n(&entered, __ATOMIC_SEQ_CST) < 4) usleep(100);
    work(&desks[0]);
    EXPECT(count_threads() == 5);
    lw_parallel_for(release_in_second_share, ran_on, 0, 3, 4, LW_BLOCKS);
    EXPECT(ran_on[0] == gettid() && ran_on[1] == gettid() && ran_on[3] != gettid());
    work(&desks[1]);
    EXPECT(desks[0].sum == desks[1].sum);
}

static long pages_mapped(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(file, "%ld", &pages) == 1 && !fclose(file));
    return pages;
}

static void *use_scratch(void *unused) {
    static lw_site site = {"scratch", "", "", 0, NULL, 0, 0, 0, 0, NULL};
    lw_call call;
    EXPECT(lw_enter(&site, 1) && lw_begin(&call, &site, NULL, 0, 300L << 20));
    pthread_barrier_wait(&together);
    EXPECT(lw_end(&call));
    return unused;
}

CASE(threads_that_end_leave_little_behind) {
    pthread_t threads[DESKS];
    for (int i = 0; i < 10; i++) pthread_join(start(work, &desks[0]), NULL);
    while (count_threads() > 1) usleep(1000);
    long before = pages_mapped();
    pthread_barrier_init(&together, NULL, DESKS);
    for (int i = 0; i < DESKS; i++) threads[i] = start(use_scratch, NULL);
    for (int i = 0; i < DESKS; i++) pthread_join(threads[i], NULL);
    EXPECT((pages_mapped() - before) * getpagesize() < (1L << 30) + DESKS * (72L << 20)); /* and malloc's arenas */
}

static void *work_for_ever(void *place) {
    for (;;) work(place), __atomic_fetch_add(&rounds_done, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void *multiply_for_ever(void *place) {
    for (desk *own = place;;) product(SIDE, own->a, own->c), __atomic_fetch_add(&rounds_done, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void await_rounds(int count) {
    while (__atomic_load_n(&rounds_done, __ATOMIC_SEQ_CST) < count) usleep(100);
}

/* A stream is flushed after every destructor has run, which gives other threads time to trip over what has gone. */
static ssize_t dawdle(void *cookie, const char *text, size_t length) {
    (void)cookie, (void)text;
    usleep(50000);
    return (ssize_t)length;
}

CASE(exit_while_others_are_in_kernels) {
    fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = dawdle}));
    for (int i = 0; i < 3; i++) start(multiply_for_ever, &desks[i]);
    await_rounds(10);
}

CASE(exit_while_others_are_in_any_kernel) {
    fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = dawdle}));
    for (int i = 0; i < 3; i++) start(work_for_ever, &desks[i]);
    await_rounds(10);
}

CASE(fork_while_others_are_in_kernels) {
    for (int i = 0; i < 3; i++) start(work_for_ever, &desks[i]);
    for (int round = 0; round < 12; round++) {
        if (round == 6) await_rounds(3);
        if (!in_child()) continue;
        work(&desks[3]);
        EXPECT(!getenv("OPENBLAS_NUM_THREADS") && !getenv("GOMP_SPINCOUNT"));
        exit(0);
    }
}

CASE(stacks_of_every_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    for (long size = sysconf(_SC_THREAD_STACK_MIN); size < 200 << 10; size += 8 << 10) {
        pthread_t thread;
        pthread_attr_setstacksize(&attributes, (size_t)size);
        EXPECT(!pthread_create(&thread, &attributes, work, &desks[0]) && !pthread_join(thread, NULL));
    }
}

static void work_at_first_desk(void) { work(&desks[0]); }

CASE(a_fibre) {
    static char stack[16 << 10];
    static ucontext_t fibre, back;
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fibre.uc_link = &back;
    makecontext(&fibre, work_at_first_desk, 0);
    swapcontext(&back, &fibre);
}

static void *work_when_cancelled(void *place) {
    pthread_cancel(pthread_self());
    work(place);
    return place;
}

CASE(a_kernel_is_no_point_of_cancellation) {
    void *result;
    EXPECT(!pthread_join(start(work_when_cancelled, &desks[0]), &result) && result == &desks[0]);
}

CASE(masks_stay_as_they_were) {
    cpu_set_t before, after;
    sigset_t blocked;
    sched_getaffinity(0, sizeof before, &before);
    work(&desks[0]);
    sched_getaffinity(0, sizeof after, &after);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(CPU_EQUAL(&before, &after) && sigisemptyset(&blocked));
}

static void *work_pinned(void *place) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT(!sched_setaffinity(0, sizeof one, &one));
    return work(place);
}

CASE(a_pinned_thread) {
    lw_threads();
    pthread_join(start(work_pinned, &desks[0]), NULL);
}
