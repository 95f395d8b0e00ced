/* Without PMIx or --kill-on-bad-exit, srun lets the other ranks wait for ever for one that has died. So its task only
 * watches, and a child of it is the rank.
 */

/* Shared with the watcher: whether other ranks would miss this one. Null if nobody watches. */
static int *is_awaited;

RARE static int needs_watcher(void) {
    enum { THREADS_FIELD = 18 }; /* a child would lack the others */
    int is_from_srun = !strcmp(find_launch().variable, SLURM_RANKS) && setting("SLURM_JOB_ID") && setting("SLURM_STEP_ID");
    return is_from_srun && !setting("PMIX_RANK") && !count_in("SLURM_KILL_BAD_EXIT") && status_of(0, THREADS_FIELD) == 1;
}

RARE static void cancel_step(void) {
    char step[64];
    pid_t canceller;
    snprintf(step, sizeof step, "%s.%s", setting("SLURM_JOB_ID"), setting("SLURM_STEP_ID"));
    char *words[] = {"scancel", "--quiet", "--signal=KILL", step, NULL};
    if (posix_spawnp(&canceller, *words, NULL, NULL, words, environ))
        say("cannot run scancel to end the other ranks; give srun --kill-on-bad-exit");
    else
        syscall(SYS_wait4, canceller, NULL, 0, NULL);
}

RARE static _Noreturn void watch(pid_t child, long rank) {
    int status = 0;
    while (syscall(SYS_wait4, child, &status, 0, NULL) < 0 && errno == EINTR) {}
    if (LOAD(*is_awaited)) {
        if (WIFSIGNALED(status)) say("rank %ld: %s", rank, strsignal(WTERMSIG(status)));
        else say("rank %ld: exited with status %d in the middle of the job", rank, WEXITSTATUS(status));
        cancel_step();
    }
    end_process(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* Returns in the rank. */
RARE static void get_watched(long rank) {
    sigset_t all, usual;
    if (is_awaited || !needs_watcher()) return;
    int *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return;
    is_awaited = shared;
    sigfillset(&all); /* Slurm signals every process of a step */
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    pid_t child = fork();
    if (child > 0) watch(child, rank);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    process.is_watched = 1;
}

static void tell_watcher(int is_in_job) {
    if (is_awaited) STORE(*is_awaited, is_in_job);
}
