/* How many processors the process may keep busy: its affinity mask, its control group's quota, and its part of a node
 * that it shares with other ranks of an MPI job. */

typedef struct { unsigned long words[128]; } affinity;

/* Of a process's first thread, or of this thread if `id` is 0; or 0 if that cannot be told. */
RARE static long read_affinity(long id, affinity *mask) {
    long count = 0, bytes = syscall(SYS_sched_getaffinity, id, sizeof *mask, mask);
    for (long i = 0; i < bytes / (long)sizeof *mask->words; i++) count += __builtin_popcountl(mask->words[i]);
    return count;
}

static long processors_of(long id) { return read_affinity(id, &(affinity){{0}}); }

enum { PARENT_FIELD = 2, FLAGS_FIELD = 7 }; /* counted from the name */

RARE static long status_of(long id, int place) {
    char path[40] = "/proc/self/stat", text[512];
    if (id) snprintf(path, sizeof path, "/proc/%ld/stat", id);
    read_file(path, text, sizeof text);
    char *field = strrchr(text, ')');
    for (int i = 0; field && i < place; i++) field = strchr(field + 1, ' ');
    return field ? strtol(field, NULL, 10) : 0;
}

/* ---- Control groups ---- */

/* The least quota, rounded up, of the control group at `root` + `group` and of those above it. */
RARE static long group_quota(const char *root, char *group, int version) {
    long least = INT_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[1024], text[64], *rest;
        *end = 0;
        snprintf(path, sizeof path, "%s%s/%s", root, group, version == 2 ? "cpu.max" : "cpu.cfs_quota_us");
        read_file(path, text, sizeof text);
        long quota = strtol(text, &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && version == 1) {
            snprintf(path, sizeof path, "%s%s/cpu.cfs_period_us", root, group);
            read_file(path, text, sizeof text);
            period = strtol(text, NULL, 10);
        }
        if (quota > 0 && period > 0) least = lw_min(least, (quota + period - 1) / period);
    }
    return least;
}

/* `membership` has lines like "0::/a/b" (version 2) or "4:cpu,cpuacct:/a/b" (version 1). */
RARE static long processor_quota(const char *membership, const char *root) {
    char text[4096], version_1_root[512], *position;
    long least = INT_MAX;
    read_file(membership, text, sizeof text);
    snprintf(version_1_root, sizeof version_1_root, "%s/cpu", root);
    for (char *line = strtok_r(text, "\n", &position); line; line = strtok_r(NULL, "\n", &position)) {
        char *group = strstr(line, ":/");
        if (!group) continue;
        if (!strncmp(line, "0::", 3))
            least = lw_min(least, group_quota(root, group + 1, 2));
        else if (strstr(line, ":cpu:") || strstr(line, ":cpu,") || strstr(line, ",cpu:"))
            least = lw_min(least, group_quota(version_1_root, group + 1, 1));
    }
    return least;
}

/* ---- Ranks ---- */

#define SLURM_RANKS "SLURM_STEP_TASKS_PER_NODE" /* srun sets it, and a batch script alone does not */

typedef struct { long ranks; const char *variable; } launch;

/* `counts` reads like "4(x3),2": four tasks on each of the first three nodes, and two on the next. */
RARE static long tasks_on_node(const char *counts, long node) {
    for (; counts; counts = strchr(counts, ',') ? strchr(counts, ',') + 1 : NULL) {
        char *rest;
        long tasks = strtol(counts, &rest, 10), nodes = strncmp(rest, "(x", 2) ? 1 : strtol(rest + 2, NULL, 10);
        if (node < nodes) return tasks;
        node -= lw_max(nodes, 0);
    }
    return 0;
}

/* Slurm comes last, because inside its jobs other launchers use srun to start one helper on each node. */
RARE static launch find_launch(void) {
    static const char variables[][28] = {
        "OMPI_COMM_WORLD_LOCAL_SIZE", /* Open MPI, and what is built on it */
        "MV2_COMM_WORLD_LOCAL_SIZE",  "MVP_COMM_WORLD_LOCAL_SIZE", /* MVAPICH */
        "MPI_LOCALNRANKS",            /* Hydra: MPICH and Intel MPI */
        "PALS_LOCAL_SIZE",            "PMI_LOCAL_SIZE",            /* Cray */
    };
    for (int i = 0; i < COUNT(variables); i++)
        if (count_in(variables[i])) return (launch){count_in(variables[i]), variables[i]};
    return (launch){tasks_on_node(setting(SLURM_RANKS), count_in("SLURM_NODEID")), SLURM_RANKS};
}

RARE static int started_with(long id, const char *variable) {
    enum { ROOM = 1 << 19 };
    char path[40], *text = map_memory(ROOM);
    int found = 0;
    snprintf(path, sizeof path, "/proc/%ld/environ", id);
    for (long at = 0, length = text ? read_file(path, text, ROOM) : 0; at < length; at += (long)strlen(text + at) + 1)
        found |= !strncmp(text + at, variable, strlen(variable));
    unmap_memory(text);
    return found;
}

/* What all the node's ranks have between them, however each is bound: the mask of their launcher. That is the nearest
 * ancestor which is not itself a rank, as a wrapper script would be. */
RARE static long processors_of_job(const char *variable, long own) {
    long id = getppid();
    while (id > 1 && started_with(id, variable)) id = status_of(id, PARENT_FIELD);
    long processors = id > 0 ? processors_of(id) : 0, granted = count_in("SLURM_CPUS_ON_NODE");
    if (processors < own) processors = lw_max(own, sysconf(_SC_NPROCESSORS_ONLN)); /* it is itself bound, or hidden */
    return granted && !strcmp(variable, SLURM_RANKS) ? lw_min(processors, granted) : processors;
}

/* For a process whose mask has `own` processors, in a control group that the ranks of its node share. */
RARE static long fair_share(long own, long quota) {
    launch job = find_launch();
    if (job.ranks < 2) return lw_min(own, quota);
    return lw_max(1, lw_min(own, lw_min(quota, processors_of_job(job.variable, own)) / job.ranks));
}
