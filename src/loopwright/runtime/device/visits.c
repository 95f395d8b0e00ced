/* Using a device: one thread at a time for each, and after an error not at all. */

#define DEVICE_STACK (96L << 10) /* for calls to the driver */

/* Visits nest. Between the outermost pair, the driver sees plain floating-point modes and no cancellation. */
RARE static void enter_device(device *on) {
    if (holder.visits++) return;
    lock(&on->lock);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &running.cancellable);
    running.float_state = float_state();
    set_float_state(PLAIN_FLOAT_STATE);
    running.device = on;
    running.failure = on->problem;
    running.tally = &on->untraced;
    on->does->attach(1);
}

RARE static void leave_device(void) {
    if (--holder.visits) return;
    int cancellable = running.cancellable;
    running.device->does->attach(0);
    set_float_state(running.float_state);
    unlock(&running.device->lock);
    pthread_setcancelstate(cancellable, NULL);
}

RARE FOR_ROUTINES void note_device_error(const char *format, ...) {
    device *on = running.device;
    if (!on->problem) {
        va_list arguments;
        va_start(arguments, format);
        size_t length = strlen(strcpy(on->message, "the device failed: "));
        vsnprintf(on->message + length, sizeof on->message - length, format, arguments);
        va_end(arguments);
        STORE(on->problem, on->message);
    }
    running.failure = on->problem;
}

RARE static int succeeded(int error) {
    if (error) note_device_error("%s", running.device->does->describe(error));
    return !error;
}

/* Calls the back end, unless something has failed, and says whether all is still well. */
#define ASK(operation, ...) (!running.failure && succeeded(running.device->does->operation(__VA_ARGS__)))

RARE __attribute__((noreturn)) static void stop_for_lost_results(void) {
    say("%s; results were lost with it, so the program cannot go on (LOOPWRIGHT_DEVICES=0 keeps it on the CPU)",
        running.failure);
    abort();
}

RARE FOR_ROUTINES void copy_on_device(char *to, const char *from, long bytes) {
    if (bytes > 0) (void)ASK(copy, to, from, bytes);
}

/* ---- The trace's kernel_seconds, from marks in the queue that are read when the device has passed them anyway ---- */

/* Two marks take longer than a launch. So of a short kernel's many calls, one stands for several. */
#define CALLS_ALL_TIMED 100
#define CALLS_TO_A_SAMPLE 17
#define SHORT_KERNEL (SECOND / 5000)

static stopwatch *watch_number(unsigned long n) {
    return &running.device->watches.ring[n % COUNT(running.device->watches.ring)];
}

RARE static void read_oldest_watch(void) {
    stopwatch *watch = watch_number(running.device->watches.read++);
    if (!ASK(await, watch->stop)) return;
    long elapsed = running.device->does->between(watch->start, watch->stop);
    ADD(watch->tally->kernel_nanoseconds, watch->calls * lw_max(elapsed - watch->startup_nanoseconds, 0));
}

RARE static void start_watch(void) {
    device *on = running.device;
    long calls = LOAD(running.tally->calls);
    int is_sampled = calls > CALLS_ALL_TIMED && LOAD(running.tally->kernel_nanoseconds) < calls * SHORT_KERNEL;
    running.timed_calls = !process.trace ? 0 : !is_sampled ? 1 : calls % CALLS_TO_A_SAMPLE ? 0 : CALLS_TO_A_SAMPLE;
    if (!running.timed_calls) return;
    if (on->watches.started - on->watches.read == COUNT(on->watches.ring)) read_oldest_watch();
    watch_number(on->watches.started)->startup_nanoseconds = -running.startup_nanoseconds;
    (void)ASK(mark, MAIN_QUEUE, &watch_number(on->watches.started)->start, 1);
}

RARE static void stop_watch(void) {
    stopwatch *watch = watch_number(running.device->watches.started);
    if (!running.timed_calls) return;
    watch->tally = running.tally;
    watch->calls = running.timed_calls;
    watch->startup_nanoseconds += running.startup_nanoseconds;
    if (ASK(mark, MAIN_QUEUE, &watch->stop, 1)) running.device->watches.started++;
}

RARE static int await_device(void) {
    device *on = running.device;
    if (!ASK(finish, MAIN_QUEUE)) return 0;
    memset(on->slots.is_busy, 0, sizeof on->slots.is_busy);
    on->slots.used = 0;
    for (int n = 0; n < on->pool.count; n++) on->pool.buffers[n].is_idle |= on->pool.buffers[n].use == SPARE;
    while (on->watches.read < on->watches.started) read_oldest_watch();
    return !running.failure;
}

FOR_ROUTINES lw_target running_target(void) { return running.offer->target; }
FOR_ROUTINES int runs_on_processor(void) { return running.device->is_processor; }
FOR_ROUTINES void count_library_call(void) { ADD(running.tally->library_calls, 1); }
FOR_ROUTINES void count_as_startup(long elapsed_nanoseconds) { running.startup_nanoseconds += elapsed_nanoseconds; }
RARE FOR_ROUTINES void await_device_libraries(void) { count_as_startup(finish_chore(&running.device->libraries)); }
