/* Slow steps of start-up. Each runs once, on a thread of its own, so that the program can go on meanwhile; and threads
 * that a driver starts inherit that thread's blocked signals and plain floating-point modes. */

#define CHORE_STACK (8L << 20) /* for a driver's compiler */
#define CHORE_PATIENCE (SECOND / 4)
#define LONGEST_CHORE (60 * SECOND)

int __cxa_thread_atexit_impl(void (*)(void *), void *, void *) __attribute__((weak));
extern void *__dso_handle __attribute__((weak, visibility("hidden")));

static struct { int under_way, closed; } chores;

/* PoCL and its compiler install handlers of their own, which would swallow the program's signals. */
RARE static int is_drivers_handler(const struct sigaction *action) {
    Dl_info place;
    return find_library_of((void *)action->sa_handler, &place) &&
           (strstr(place.dli_fname, "libLLVM") || strstr(place.dli_fname, "libpocl"));
}

RARE static void work_without_mark(chore *task) {
    struct sigaction before[32], after;
    stack_t stack;
    unsigned long usual = float_state();
    for (int n = 1; n < COUNT(before); n++) sigaction(n, NULL, &before[n]);
    sigaltstack(NULL, &stack);
    set_float_state(PLAIN_FLOAT_STATE);
    task->work(task);
    set_float_state(usual);
    sigaltstack(&stack, NULL);
    for (int n = 1; n < COUNT(before); n++)
        if (!sigaction(n, NULL, &after) && is_drivers_handler(&after) && !is_drivers_handler(&before[n]))
            sigaction(n, &before[n], NULL);
}

RARE static void try_chore(chore *task) {
    __typeof__(task->state) asked = ASKED;
    if (!__atomic_compare_exchange_n(&task->state, &asked, UNDER_WAY, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return;
    __atomic_fetch_add(&chores.under_way, 1, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&chores.closed, __ATOMIC_SEQ_CST)) work_without_mark(task);
    note_given(task);
    STORE(task->state, DONE);
    __atomic_fetch_sub(&chores.under_way, 1, __ATOMIC_SEQ_CST);
}

/* A kernel in a library's constructor holds the loader's lock. Then this thread stops short of taking the chore, and
 * the one that waits for it takes it instead. */
RARE static void *chore_thread(void *task) {
    dlsym(RTLD_DEFAULT, "dlopen");
    try_chore(task);
    return NULL;
}

/* Not for ever: a constructor that exits holds the loader's lock, which a chore may need. */
RARE static void await_chores(void) {
    long limit = nanoseconds() + LONGEST_CHORE;
    while (!process.forked && __atomic_load_n(&chores.under_way, __ATOMIC_SEQ_CST) && nanoseconds() < limit) doze();
}

/* A driver's own handlers must not take it apart while it is starting, nor kernels use it after they have. */
RARE static void close_devices(void) {
    __atomic_store_n(&chores.closed, 1, __ATOMIC_SEQ_CST);
    await_chores();
}

RARE static void end_thread(void *unused) {
    (void)unused;
    if (thread_id() == getpid()) close_devices();
    else await_chores();
}

/* exit() runs its thread's destructors before any handler, even one that the driver has yet to register. */
RARE static void wait_at_exit(void) {
    static int is_registered;
    if (first_time(&is_registered)) atexit(close_devices);
    if (!holder.waits_at_exit++ && __cxa_thread_atexit_impl) __cxa_thread_atexit_impl(end_thread, NULL, &__dso_handle);
}

RARE static void start_chore(chore *task) {
    __typeof__(task->state) unasked = UNASKED;
    if (!__atomic_compare_exchange_n(&task->state, &unasked, ASKED, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return;
    if (!bound(&posix.state, bind_posix)) return;
    pthread_attr_t attributes;
    sigset_t usual;
    keep_library((void *)start_chore);
    wait_at_exit();
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    posix.set_stack(&attributes, CHORE_STACK);
    block_signals(&usual);
    posix.create(&(pthread_t){0}, &attributes, chore_thread, task);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    pthread_attr_destroy(&attributes);
}

/* For a chore that needs another, and so has the right thread already. */
RARE static void do_chore_here(chore *task) {
    __typeof__(task->state) unasked = UNASKED;
    __atomic_compare_exchange_n(&task->state, &unasked, ASKED, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    for (try_chore(task); LOAD(task->state) != DONE;) doze();
    note_taken(task);
}

/* Returns the nanoseconds that it waited. */
RARE static long finish_chore(chore *task) {
    long started = LOAD(task->state) == DONE ? 0 : nanoseconds();
    if (started) start_chore(task);
    for (; LOAD(task->state) != DONE; doze())
        if (posix.state != READY || nanoseconds() > started + CHORE_PATIENCE) try_chore(task);
    note_taken(task);
    return started ? nanoseconds() - started : 0;
}
