/* Kernels in a program that runs out of memory or of threads. The tests set OMP_NUM_THREADS=4. */
#include "workload.h"

#include <dlfcn.h>
#include <sys/resource.h>

static int allocations_fail, threads_allowed = 1000;

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t bytes) { return allocations_fail ? NULL : __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocations_fail ? NULL : __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return allocations_fail ? NULL : __libc_realloc(old, bytes); }

/* As under RLIMIT_NPROC, which does not bind root. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*job)(void *), void *argument) {
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return allocations_fail || count_threads() >= threads_allowed ? EAGAIN : real(thread, attributes, job, argument);
}

static void leave_room(long megabytes) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(fscanf(file, "%ld", &pages) == 1 && !fclose(file));
    EXPECT(!setrlimit(RLIMIT_AS, &(struct rlimit){pages * getpagesize() + (megabytes << 20), RLIM_INFINITY}));
}

CASE(little_memory) {
    leave_room(atol(getenv("MEGABYTES")));
    work(&desks[0]);
    work(&desks[0]);
    leave_room(1000);
}

static pthread_barrier_t together;

static void *work_on_signal(void *place) {
    pthread_barrier_wait(&together);
    for (int round = 0; round < 5; round++) work(place);
    return NULL;
}

CASE(memory_runs_out_later) {
    pthread_t threads[6];
    work(&desks[0]);
    pthread_barrier_init(&together, NULL, 7);
    for (int i = 0; i < 6; i++) threads[i] = start(work_on_signal, &desks[i + 1]);
    leave_room(2);
    pthread_barrier_wait(&together);
    for (int round = 0; round < 5; round++) work(&desks[0]);
    for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
}

CASE(malloc_fails) {
    allocations_fail = 1;
    work(&desks[0]);
}

CASE(malloc_fails_later) {
    product(60, desks[0].a, desks[0].c);
    EXPECT(lw_threads() == 4);
    allocations_fail = 1;
    work(&desks[0]);
}

static void *work_without_malloc(void *place) {
    ragged_sum(CELLS, lengths, wanted.a);
    allocations_fail = 1;
    work(place);
    allocations_fail = 0;
    return NULL;
}

CASE(malloc_fails_before_threads_meet_blas) {
    product(60, desks[0].a, desks[0].c);
    pthread_join(start(work_without_malloc, &desks[1]), NULL);
    work_without_malloc(&desks[0]);
}

CASE(few_threads) {
    threads_allowed = atoi(getenv("THREADS"));
    work(&desks[0]);
    printf("%a\n", desks[0].sum);
}
