/* Calls the kernels of loops.c, and compares with the plain loops. It allocates nothing, and needs little stack. */
#define UNSTARTED
#include "expect.h"

#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

void product(int, const double *, double *), plain_product(int, const double *, double *);
void smooth(int, int, double *, double *), plain_smooth(int, int, double *, double *);
double ragged_sum(int, const int *, const double *), plain_ragged_sum(int, const int *, const double *);

enum { SIDE = 128, CELLS = SIDE * SIDE, STEPS = 24, DESKS = 24 };

typedef struct { double a[CELLS + 1], b[CELLS], c[CELLS], sum; } desk;

static desk desks[DESKS], wanted;
static int lengths[CELLS];

static void clear(desk *own) {
    for (int i = 0; i <= CELLS; i++) own->a[i] = i * 7 % 13;
    memset(own->b, 0, sizeof own->b);
    memset(own->c, 0, sizeof own->c);
}

__attribute__((constructor)) static void work_plainly(void) {
    for (int i = 0; i < CELLS; i++) lengths[i] = i < 100 ? 500 : i % 3;
    clear(&wanted);
    plain_product(SIDE, wanted.a, wanted.c);
    plain_smooth(STEPS, CELLS, wanted.a, wanted.b);
    wanted.sum = plain_ragged_sum(CELLS, lengths, wanted.a);
}

static void *work(void *place) {
    desk *own = place;
    clear(own);
    errno = EDOM;
    product(SIDE, own->a, own->c);
    smooth(STEPS, CELLS, own->a, own->b);
    own->sum = ragged_sum(CELLS, lengths, own->a);
    EXPECT(errno == EDOM && !memcmp(own->c, wanted.c, sizeof own->c) && !memcmp(own->a, wanted.a, sizeof own->a));
    EXPECT(fabs(own->sum - wanted.sum) < 1e-9 * wanted.sum);
    return NULL;
}

static inline int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = -2;
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

static inline pthread_t start(void *(*job)(void *), void *argument) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, job, argument));
    return thread;
}

/* In the parent, 0 once the child has ended well. */
static inline int in_child(void) {
    int status;
    pid_t child = fork();
    if (!child) return alarm(100), 1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
