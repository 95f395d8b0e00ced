/* What the files for devices share. */

/* ---- For the routines, between lw_offload_begin and lw_offload_end. The device's context is current. ---- */

#define FOR_ROUTINES __attribute__((unused)) static

FOR_ROUTINES lw_target running_target(void);
FOR_ROUTINES lw_module *running_routines(void); /* one lw_function may be launched with different modules in turn */
FOR_ROUTINES int runs_on_processor(void);       /* an OpenCL device that is the CPU */
FOR_ROUTINES void *cuda_stream(void);
/* Aligned to 256 bytes and not cleared, or null. It may be returned at once after the last launch that uses it, and is
 * returned at the kernel's end in any case. */
FOR_ROUTINES char *borrow_device_memory(long bytes);
FOR_ROUTINES void return_device_memory(char *at);
FOR_ROUTINES void copy_on_device(char *to, const char *from, long bytes);
/* The kernel fails, and the device is not used again. */
FOR_ROUTINES __attribute__((format(printf, 1, 2))) void note_device_error(const char *format, ...);
FOR_ROUTINES void count_library_call(void);
FOR_ROUTINES void count_as_startup(long elapsed_nanoseconds);

/* The routines define this. It runs once, for CUDA alone, when a kernel that has routines first takes the device: on
 * a thread of its own, with the context current, while the kernel's arrays go up. Of the above it may call
 * cuda_stream. */
static void load_device_libraries(void);
FOR_ROUTINES void await_device_libraries(void); /* the wait counts as start-up */

/* ---- Back ends ---- */

#define DEVICE_ALIGNMENT 256

typedef struct device device;
typedef struct loaded_module loaded_module;

typedef struct loaded_function {
    struct loaded_function *next;
    loaded_module *module;
    void *handle;
    long most_threads; /* in a group */
    long registers, shared_bytes; /* of a thread, and of a group; 0 registers if the driver does not tell */
    char name[];
} loaded_function;

/* All work goes in the main queue, but for the copies that a stream runs beside it. */
typedef enum { MAIN_QUEUE, UP_QUEUE, DOWN_QUEUE, QUEUES } queue;

/* Something that drivers may tell about a device, by their own numbers for it. */
typedef struct { char name[32]; int for_cuda, for_opencl; } device_limit;

/* Those that return `int` give the driver's error code, or 0. Copies and launches run later, in their queue's order. */
typedef struct {
    const char *path;                 /* in the trace */
    void (*open)(device *);           /* fills in what is known of it, or its `problem` */
    void (*attach)(int is_attaching); /* this thread */
    int (*load)(const device *, loaded_module *);
    int (*find)(loaded_function *);
    char *(*allocate)(long bytes);
    void (*release)(char *at);
    char *(*pin)(long bytes, void **handle); /* host memory for `upload` and `download` */
    void (*unpin)(char *pinned, void *handle);
    int (*upload)(queue, char *at, const char *pinned, long bytes);
    int (*download)(queue, char *pinned, const char *at, long bytes);
    int (*copy)(char *to, const char *from, long bytes);
    int (*fill)(char *at, int value, long bytes);
    int (*launch)(const loaded_function *, const char *parameters, const lw_grid *, void *const *arguments);
    int (*mark)(queue, void **event, int is_timed);
    int (*follow)(queue, void *event); /* the queue goes on once the event's latest mark has been passed */
    int (*await)(void *event);
    int (*finish)(queue);
    long (*between)(void *earlier, void *later);
    const char *(*describe)(int error);
    long (*limit)(const device_limit *); /* 0 if it is unknown */
    /* A back end has one of these pairs. */
    int (*map)(char **host, const char *at, long bytes, int for_writing);
    int (*unmap)(char *host, const char *at);
    int (*record)(void);
    int (*replay)(long times, long *done); /* the launches since `record`, which have not run */
} back_end;

/* Looks up names, each ending in a zero byte, for a table of functions. */
RARE static int bind_functions(void *library, const char *names, void *table) {
    for (void **next = table; library && *names; names += strlen(names) + 1)
        if (!(*next++ = dlsym(library, names))) return 0;
    return library != NULL;
}

/* ---- Devices and their code ---- */

typedef struct chore {
    enum { UNASKED, ASKED, UNDER_WAY, DONE } state;
    void (*work)(struct chore *);
    device *device;
} chore;

/* It is never unloaded, and outlives the library that brought it. */
struct loaded_module {
    chore loading;
    loaded_module *next;
    const char *image;
    long length;
    void *handle; /* null if it did not load */
    int has_small_groups; /* some kernel cannot have LW_GROUP threads in one */
    loaded_function *functions;
    char log[512];
};

#define SLOTS 3
#define MOST_BUFFERS 1024

typedef struct {
    char *at;
    long bytes;
    enum { SPARE, TAKEN, BORROWED } use;
    int is_idle; /* no queue has work for it, or had when it was taken */
} device_buffer;

/* The mirrors that leave a stream together. Their results land in `room`, which is pinned. */
typedef struct { void *event, *handle; char *room; long bytes; int mirrors, is_over; } departure;

typedef struct {
    void *start, *stop;
    tally *tally;
    long calls;
    long startup_nanoseconds; /* between its marks, as when a library makes its first call */
} stopwatch;

struct device {
    const back_end *does;
    chore opening, libraries;
    const char *problem; /* why it cannot be used, or no longer */
    int warned;
    char name[128], message[256];
    int is_processor, is_named, is_wanted;
    int offers;                      /* LW_NEEDS_FLOAT and LW_NEEDS_DOUBLE */
    long units, double_slowness;     /* its multiprocessors, and how many floats it computes for a double */
    long most_threads;               /* in a group */
    long memory, largest_buffer;     /* that it may allocate */
    loaded_module *modules;
    lw_module with_changes;          /* any module of kernels */
    struct { device_buffer *buffers; int count; long bytes, spare_bytes; } pool;
    struct { char *memory; void *events[SLOTS]; int is_busy[SLOTS], current; long used; } slots;
    char *tray, *mask;               /* on the device */
    void *uploaded, *computed;       /* events at which one queue follows another */
    departure departures[32];
    struct { stopwatch ring[16]; unsigned long started, read; } watches;
};

static device devices[2]; /* by lw_target */

static const char no_driver[] = "there is no driver for the device";
static const char no_device[] = "there is no device";
static const char no_such_device[] = "no device matches LOOPWRIGHT_DEVICE";
static const char no_device_memory[] = "too little device memory";

static const char *device_choice; /* LOOPWRIGHT_DEVICE */

RARE static int is_chosen_device(long number, const char *name) {
    size_t length = strlen(device_choice);
    if (strspn(device_choice, "0123456789") == length) return strtol(device_choice, NULL, 10) == number;
    for (; *name; name++) {
        size_t same = 0;
        while (same < length && name[same] && (name[same] | ' ') == (device_choice[same] | ' ')) same++;
        if (same == length) return 1;
    }
    return 0;
}

/* ---- Who uses them ---- */

typedef struct mirror mirror;

PUBLIC int lw_holds, lw_held;

/* The thread that holds the lock is the only one to use any device. */
static struct {
    int lock;
    device *device;
    const char *failure; /* after which calls do nothing */
    tally *tally, untraced;
    int cancellable;
    unsigned long float_state;
    int is_recording;
    long launches;
    /* Of a kernel: */
    const lw_offer *offer;
    lw_array *arrays;
    int count;
    mirror *mirrors; /* those that end with it */
    long tray_used, started, startup_nanoseconds, timed_calls;
    int has_altered_memory;    /* the program's */
    int found_unsaved_data;    /* that a hold had on the device alone */
    int overwrites_unsaved_data;
} running;

enum { OUTSIDE = 1, HOLDING, LOOKING }; /* a thread that is LOOKING has paused its hold, but only to read */

/* Bytes of a call's arrays: all of them, those to move if the device runs it, the pinned ones among those, and those to
 * move if the CPU does. */
typedef struct { double all, up, down, pinned, for_processor; } copies;

static __thread struct {
    int visits; /* to the device, one inside another */
    int state, is_counted, is_streaming;
    long frames;            /* of its latest stream */
    addresses mappings[16]; /* of plain memory, where that stream has had arrays */
    int mapping_count;
    device *device; /* that has its mirrors */
    mirror *mirrors;
    int mirror_count;
    struct inspection *inspections;
    addresses blocks[64]; /* from malloc, since the host last wrote unannounced */
    int block_count;
    double savings, rent, balance; /* the accounts of choice.c */
    struct { const lw_site *site; lw_cost cost; copies needed; } declined[16];
    unsigned declines;
    int has_opened; /* a bit for each target */
    int has_started_device; /* for pinned memory, so that its kernels have no start-up to repay */
    int waits_at_exit;
} holder;
