/* Does what sampling could disturb. Each mode spends its time in a line of its own, and fails if it is disturbed. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

void spend(long microseconds) {
    errno = EDOM;
    for (long end = now() + microseconds; now() < end;) assert(errno == EDOM);
}

enum { ENOUGH = 150000 };
static volatile sig_atomic_t alarms;
static void count(int number) { alarms += number == SIGPROF; }

static void *posix_thread(void *argument) {
    spend(ENOUGH); /* pthread */
    return argument;
}

static int standard_thread(void *argument) {
    spend(ENOUGH); /* thrd */
    return argument ? 1 : 7;
}

/* Its frame is described wrongly, so whoever follows it reads address 0. */
static void mislead(void) {
#ifdef __x86_64__
    for (long end = now() + ENOUGH / 2; now() < end;)
        __asm__ volatile("mov %%rbp, %%rdx; xor %%ebp, %%ebp; mov $100000, %%ecx;"
                         "1: dec %%ecx; jnz 1b; mov %%rdx, %%rbp" ::: "rcx", "rdx", "cc");
#endif
}

static void descend(int depth) { depth ? descend(depth - 1) : spend(ENOUGH); }

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    int status;
    if (!strcmp(mode, "pthread")) {
        pthread_t thread;
        void *result;
        assert(!pthread_create(&thread, NULL, posix_thread, argv) && !poll(NULL, 0, 100));
        assert(!pthread_join(thread, &result) && result == argv);
    } else if (!strcmp(mode, "thrd")) {
        thrd_t thread;
        assert(!thrd_create(&thread, standard_thread, NULL) && !thrd_join(thread, &status) && status == 7);
    } else if (!strcmp(mode, "fork")) {
        if (!fork()) spend(ENOUGH), _exit(0); /* fork */
        assert(wait(&status) > 0 && !status);
    } else if (!strcmp(mode, "exec")) {
        spend(ENOUGH / 10);
        return execl(argv[0], argv[0], "recursion", NULL);
    } else if (!strcmp(mode, "recursion")) {
        descend(500); /* recursion exec */
    } else if (!strcmp(mode, "dlopen")) {
        void *library = dlopen("./library.so", RTLD_NOW);
        ((void (*)(long))dlsym(library, "spend"))(ENOUGH); /* dlopen */
        dlclose(library);
    } else if (!strcmp(mode, "sleep")) {
        for (int i = 0; i < ENOUGH / 500; i++) spend(500), assert(!usleep(1)); /* sleep */
    } else if (!strcmp(mode, "reset")) {
        sigset_t all;
        for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        spend(ENOUGH); /* reset */
        assert(sigtimedwait(&all, NULL, &(struct timespec){0, 0}) < 0 && errno == EAGAIN);
    } else if (!strcmp(mode, "wild")) {
        signal(SIGSEGV, _exit);
        mislead();
        assert(signal(SIGSEGV, SIG_DFL) == _exit);
        spend(2 * ENOUGH); /* wild */
    } else if (!strcmp(mode, "sigprof")) {
        signal(SIGPROF, count);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
        spend(ENOUGH); /* sigprof */
        assert(alarms == 1);
    }
    return 0;
}
