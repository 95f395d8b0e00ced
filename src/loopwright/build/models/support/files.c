#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIGHT (32L << 20)     /* bytes that may gather in memory */
#define SHEDDING_PERIOD 10000 /* microseconds */
#define MOST_PASSES 4         /* a model that keeps coming back to the same pages is better off keeping them */

static const char *not_plain(const struct stat *status) {
    return S_ISREG(status->st_mode) ? NULL : S_ISDIR(status->st_mode) ? "a folder" : "not a plain file";
}

lw_mapping lw_map_input(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, &status)) lw_fail("cannot read %s: %s", path, strerror(errno));
    if (not_plain(&status)) lw_fail("%s is %s; name a .npy file", path, not_plain(&status));
    char *at = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (at == MAP_FAILED) lw_fail("cannot map %s: %s", path, strerror(errno));
    close(file);
    return (lw_mapping){at, status.st_size, -1};
}

static char *joined(const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", strcmp(folder, "/") ? folder : "", name) < 0) lw_fail("%s", strerror(ENOMEM));
    return path;
}

/* By its name or its first bytes. Anything else, such as the model or its code, was named by mistake. */
static int is_array(const char *path) {
    char start[6];
    const char *suffix = strrchr(path, '.');
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = read(file, start, sizeof start);
    close(file);
    return (suffix && !strcasecmp(suffix, ".npy")) || !got || (got == 6 && !memcmp(start, LW_NPY_MAGIC, 6));
}

char *lw_destination(const char *path) {
    struct stat status;
    char *real = realpath(path, NULL), folder[PATH_MAX];
    if (!stat(path, &status)) {
        if (not_plain(&status)) lw_fail("%s is %s; name the .npy file to write", path, not_plain(&status));
        if (!real || access(real, W_OK)) lw_fail("cannot write %s: %s", path, strerror(errno));
        if (!is_array(real)) lw_fail("%s is not a .npy file, and would be overwritten; name another file", path);
    } else if (errno != ENOENT) {
        lw_fail("cannot write %s: %s", path, strerror(errno));
    } else {
        const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        if (!lstat(path, &status)) lw_fail("cannot write %s: it is a link to nothing", path);
        if (!realpath(name == path ? "." : strndupa(path, name - path), folder))
            lw_fail("cannot write %s: there is no folder %.*s", path, (int)(name - path - 1), path);
        real = joined(folder, name);
    }
    if (access(dirname(strdupa(real)), W_OK | X_OK)) lw_fail("cannot write %s: %s", path, strerror(errno));
    return real;
}

/* One that no other process is using. */
static char *draft_name(const char *destination) {
    static int count;
    char name[64];
    snprintf(name, sizeof name, ".loopwright-%lx-%lx-%d", (long)getpid(), (long)time(NULL), count++);
    return joined(dirname(strdupa(destination)), name);
}

lw_mapping lw_map_draft(const char *destination, size_t bytes) {
    int file = open(dirname(strdupa(destination)), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (file < 0) { /* not every file system has those */
        char *name = draft_name(destination);
        if ((file = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600)) >= 0) unlink(name);
    }
    bytes += !bytes;
    signal(SIGXFSZ, SIG_IGN);
    /* The space is taken now, since a full disk would later show only as a crash. */
    char *at = MAP_FAILED;
    if (file >= 0 && !(errno = posix_fallocate(file, 0, bytes)))
        at = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (at == MAP_FAILED) lw_fail("cannot make room for %zu bytes for %s: %s", bytes, destination, strerror(errno));
    return (lw_mapping){at, bytes, file};
}

static int give_name(const lw_mapping *draft, const char *name) {
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", draft->file);
    if (!linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW)) return 0;
    int copy = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    for (ssize_t done = 0, step; copy >= 0 && (size_t)done < draft->bytes; done += step)
        if ((step = write(copy, draft->at + done, draft->bytes - done)) < 0) return -1;
    return copy < 0 ? -1 : close(copy);
}

void lw_publish(const lw_mapping *drafts, char *const *destinations, int count) {
    char *names[count];
    int failed = -1;
    /* So near the end, it is better to finish than to leave some outputs new and others old. */
    signal(SIGINT, SIG_IGN), signal(SIGTERM, SIG_IGN), signal(SIGHUP, SIG_IGN);
    for (int n = 0; n < count; n++) names[n] = destinations[n] ? draft_name(destinations[n]) : NULL;
    for (int n = 0; n < count && failed < 0; n++) {
        struct stat earlier;
        if (names[n] && give_name(&drafts[n], names[n])) failed = n;
        else if (names[n] && !stat(destinations[n], &earlier)) chmod(names[n], earlier.st_mode & 0777);
    }
    for (int n = 0; n < count && failed < 0; n++)
        if (names[n] && rename(names[n], destinations[n])) failed = n;
    if (failed < 0) return;
    const char *why = strerror(errno);
    for (int n = 0; n < count; n++)
        if (names[n]) unlink(names[n]);
    lw_fail("cannot write %s: %s", destinations[failed], why);
}

static long resident_bytes(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && fscanf(file, "%*d %ld", &pages) != 1) pages = 0;
    if (file) fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

static void *shed(void *argument) {
    const lw_mapping *mappings = argument;
    long allowance = 0, least = 0;
    for (const lw_mapping *each = mappings; each->at; each++) allowance += MOST_PASSES * each->bytes;
    for (; allowance > 0; usleep(SHEDDING_PERIOD)) {
        long before = resident_bytes();
        if (before - least < LIGHT) continue;
        for (const lw_mapping *each = mappings; each->at; each++) madvise(each->at, each->bytes, MADV_DONTNEED);
        allowance -= before - (least = resident_bytes());
    }
    return NULL;
}

/* The system would reclaim them when it had to, but a batch scheduler counts resident pages against the job. */
void lw_keep_light(const lw_mapping *mappings, int count) {
    size_t bytes = 0;
    pthread_t thread;
    for (int n = 0; n < count; n++) bytes += mappings[n].bytes;
    lw_mapping *kept = bytes > LIGHT ? calloc(count + 1, sizeof *kept) : NULL;
    if (kept) pthread_create(&thread, NULL, shed, memcpy(kept, mappings, count * sizeof *kept));
}
