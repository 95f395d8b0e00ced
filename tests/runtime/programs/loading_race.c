/* One thread holds the system loader's lock and wants the run-time's, and another the reverse. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "loopwright.h"

#ifdef PLUGIN
void while_loading(void);

__attribute__((constructor)) static void start(void) { while_loading(); }
#else
static pthread_t other;
static int teams[2];

static void *ask(void *team) {
    *(int *)team = lw_threads();
    return NULL;
}

void while_loading(void) {
    pthread_create(&other, NULL, ask, &teams[1]);
    usleep(100000);
    ask(&teams[0]);
}

int main(int count, char **arguments) {
    alarm(100);
    if (!dlopen(arguments[count - 1], RTLD_NOW) || pthread_join(other, NULL)) return 1;
    return printf("%d %d\n", teams[0], teams[1]) < 0;
}
#endif
