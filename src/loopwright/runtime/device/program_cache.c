/* Built OpenCL programs on disk, one to a file. Whatever goes wrong here, the program is simply built again.
 *
 * They lie among the compiler's entries, so that `build/cache.py` counts, evicts and clears them too.
 */

#define CACHE_SUFFIX ".cl1" /* the number is the format's */
#define LARGEST_PROGRAM (1L << 30)

typedef struct { uint64_t words[2]; } digest; /* it guards against accidents, not against forgery */
typedef struct { digest key, checksum; long length; char binary[]; } cached_program;

RARE static digest digested(digest sum, const char *bytes, long length) {
    for (long i = 0; i <= length; i++) {
        uint64_t next = i < length ? (unsigned char)bytes[i] : 256;
        sum.words[0] = (sum.words[0] ^ next) * 0x100000001b3u + 1;
        sum.words[1] = ((sum.words[1] ^ sum.words[1] >> 29) + next + 1) * 0x9e3779b97f4a7c15u;
    }
    return sum;
}

static int is_same_digest(digest a, digest b) { return a.words[0] == b.words[0] && a.words[1] == b.words[1]; }

RARE static int path_in_cache(char path[PATH_MAX], digest key) {
    const char *root = setting("LOOPWRIGHT_CACHE"), *below = "";
    unsigned long high = key.words[0], low = key.words[1];
    if (!root && (root = setting("XDG_CACHE_HOME"))) below = "/loopwright";
    if (!root && (root = setting("HOME"))) below = "/.cache/loopwright";
    return root && snprintf(path, PATH_MAX, "%s%s/%02lx/%014lx%016lx" CACHE_SUFFIX, root, below, high >> 56,
                            high << 8 >> 8, low) < PATH_MAX;
}

RARE static int is_cache_on(void) {
    const char *size = setting("LOOPWRIGHT_CACHE_SIZE");
    return (!size || strpbrk(size, "123456789")) && path_in_cache((char[PATH_MAX]){0}, (digest){{0}});
}

/* It is code, so no other user may have written it. */
RARE static int is_ours_alone(int file, struct stat *status) {
    return !syscall(SYS_fstat, file, status) && S_ISREG(status->st_mode) && status->st_uid == getauxval(AT_EUID) &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* In mapped memory, or null. */
RARE static cached_program *read_cached_program(digest key) {
    char path[PATH_MAX];
    struct stat status;
    int file = path_in_cache(path, key) ? open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (file < 0) return NULL;
    long size = is_ours_alone(file, &status) ? status.st_size : 0, length = size - (long)sizeof(cached_program);
    cached_program *entry = length > 0 && length < LARGEST_PROGRAM ? map_memory(size) : NULL;
    int is_read = entry && syscall(SYS_read, file, entry, size) == size;
    if (is_read) syscall(SYS_utimensat, file, NULL, NULL, 0); /* eviction goes by this time */
    syscall(SYS_close, file);
    if (is_read && entry->length == length && is_same_digest(entry->key, key) &&
        is_same_digest(entry->checksum, digested(key, entry->binary, length)))
        return entry;
    unmap_memory(entry);
    return NULL;
}

/* Others see all of the file or none of it. */
RARE static void write_cached_program(cached_program *entry) {
    char path[PATH_MAX], draft[PATH_MAX + 32];
    if (!path_in_cache(path, entry->key)) return;
    entry->checksum = digested(entry->key, entry->binary, entry->length);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        syscall(SYS_mkdirat, AT_FDCWD, path, 0700);
    }
    snprintf(draft, sizeof draft, "%s.%d", path, thread_id());
    int file = (int)syscall(SYS_openat, AT_FDCWD, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return;
    int is_whole = write_all(file, (const char *)entry, (long)sizeof *entry + entry->length);
    if (syscall(SYS_close, file) || !is_whole || rename(draft, path)) syscall(SYS_unlinkat, AT_FDCWD, draft, 0);
}
