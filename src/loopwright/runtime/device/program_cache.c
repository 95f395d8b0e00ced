/* Built OpenCL programs on disk, one to a file. Whatever goes wrong here, the program is simply built again. */

#define CACHE_FOLDER "opencl-1" /* raise the number with any change to the format */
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
    if (!root && (root = setting("XDG_CACHE_HOME"))) below = "/loopwright";
    if (!root && (root = setting("HOME"))) below = "/.cache/loopwright";
    return root && snprintf(path, PATH_MAX, "%s%s/" CACHE_FOLDER "/%016lx%016lx", root, below,
                            (unsigned long)key.words[0], (unsigned long)key.words[1]) < PATH_MAX;
}

/* In mapped memory, or null. */
RARE static cached_program *read_cached_program(digest key) {
    char path[PATH_MAX];
    cached_program header[2], *entry = NULL;
    long size = sizeof *entry;
    if (!path_in_cache(path, key) || read_file(path, (char *)header, size + 1) != size) return NULL;
    long length = header->length;
    if (length > 0 && length < LARGEST_PROGRAM) entry = map_memory(size + length + 1);
    if (entry && read_file(path, (char *)entry, size + length + 1) == size + length && entry->length == length &&
        is_same_digest(entry->key, key) && is_same_digest(entry->checksum, digested(key, entry->binary, length)))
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
    int file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0) return;
    int is_whole = write_all(file, (const char *)entry, (long)sizeof *entry + entry->length);
    if (syscall(SYS_close, file) || !is_whole || rename(draft, path)) syscall(SYS_unlinkat, AT_FDCWD, draft, 0);
}
