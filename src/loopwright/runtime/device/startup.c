/* Opening a device and loading code onto it, when it is needed or ahead of that. */

#define EXPECTED_FILES 4 /* whose code is loaded ahead of need; a large program may use few of its files */

static const char ending[] = "the program is ending";

static struct { int lock, is_read, allows_none, has_insisting_offers; long memory; device *expected; } device_settings;

/* "512M" and the like, or no limit. */
RARE static long memory_setting(const char *name) {
    static const char units[] = "kmg";
    const char *value = setting(name);
    char *rest;
    if (!value) return LONG_MAX;
    long count = strtol(value, &rest, 10);
    const char *unit = *rest ? strchr(units, *rest | ' ') : NULL;
    if (rest != value && count >= 0 && (!*rest || (unit && !rest[1])))
        return lw_times(count, unit ? 1024L << 10 * (unit - units) : 1);
    say("%s is ignored: it takes bytes, or a whole number and K, M or G, not `%s`", name, value);
    return LONG_MAX;
}

static const char is_the_processor[] = "the device is the CPU itself";

static int is_forced(const lw_offer *offer) { return process.forcing || offer->insists; }

static int is_worth_using(const device *on) { return !on->is_processor || on->is_named || process.forcing; }

RARE static void open_device(chore *task) {
    device *on = task->device;
    if (!can_load_libraries()) on->problem = no_driver;
    else on->does->open(on);
    if (on->problem) return;
    atexit(close_devices);
    on->memory = lw_min(on->memory, device_settings.memory);
    on->is_named = device_choice != NULL;
    on->is_wanted = is_worth_using(on) || LOAD(device_settings.has_insisting_offers);
    if (!on->is_wanted) return;
    on->does->attach(1);
    on->pool.buffers = map_memory(MOST_BUFFERS * sizeof(device_buffer));
    on->slots.memory = on->does->pin(SLOTS * SLOT_BYTES + MASK_BYTES, &(void *){NULL});
    on->tray = on->does->allocate(TRAY_BYTES);
    on->mask = on->does->allocate(MASK_BYTES);
    if (!on->pool.buffers || !on->slots.memory || !on->tray || !on->mask) on->problem = no_device_memory;
    on->does->attach(0);
}

/* Why an opened device is of no use, or null. */
RARE static const char *device_objection(const device *on) {
    if (LOAD(chores.closed)) return ending;
    return LOAD(on->problem) ? on->problem : on->is_wanted ? NULL : is_the_processor;
}

RARE static const char *objection_to(const device *on, const lw_offer *offer) {
    const char *objection = device_objection(on);
    return objection || offer->insists || is_worth_using(on) ? objection : is_the_processor;
}

RARE static void load_module(chore *task) {
    loaded_module *module = (loaded_module *)task;
    device *on = task->device;
    finish_chore(&on->opening);
    if (device_objection(on)) return;
    on->does->attach(1);
    int error = on->does->load(on, module);
    on->does->attach(0);
    if (!error) return;
    module->handle = NULL;
    say("device code does not load on %s, so its kernels run on the CPU: %s", on->name,
        *module->log ? module->log : on->does->describe(error));
}

RARE static void load_libraries(chore *task) {
    device *on = task->device;
    finish_chore(&on->opening);
    if (device_objection(on) || on != &devices[LW_CUDA]) return;
    on->does->attach(1);
    load_device_libraries();
    on->does->attach(0);
}

RARE static void read_device_settings(void) {
    KEEP_ERRNO;
    lock(&process.records_lock);
    if (!device_settings.is_read) {
        const char *choice = setting("LOOPWRIGHT_DEVICE"), *most = setting("LOOPWRIGHT_DEVICES");
        device_choice = choice ? lasting_copy(choice) : NULL;
        device_settings.allows_none = most && !strcmp(most, "0");
        device_settings.memory = memory_setting("LOOPWRIGHT_DEVICE_MEMORY");
        for (device *on = devices; on < devices + COUNT(devices); on++) {
            on->does = on == &devices[LW_CUDA] ? &cuda_back_end : &opencl_back_end;
            if (process.launch_log) on->does = with_log(on);
            on->opening = (chore){UNASKED, open_device, on};
            on->libraries = (chore){UNASKED, load_libraries, on};
        }
        note_given(&device_settings);
        STORE(device_settings.is_read, 1);
    }
    unlock(&process.records_lock);
}

/* Why this process uses no device at all, or null. */
static const char *process_objection(void) {
    if (!LOAD(process.started)) start();
    if (!LOAD(device_settings.is_read)) read_device_settings();
    note_taken(&device_settings);
    if (process.disabled) return "disabled";
    if (device_settings.allows_none) return "LOOPWRIGHT_DEVICES is 0";
    return process.forked ? "a forked child cannot use its parent's device" : NULL;
}

/* Files with the same code share one module. Null if memory has run out. */
RARE static loaded_module *module_for(device *on, lw_module *source) {
    loaded_module *module = LOAD(source->own);
    if (module) return module;
    long length = source->end - source->first;
    keep_library(source);
    lock(&process.records_lock);
    for (module = on->modules; module; module = module->next)
        if (module->length == length && !memcmp(module->image, source->first, (size_t)length)) break;
    if (!module && (module = lasting_memory(sizeof *module))) {
        *module = (loaded_module){.loading = {UNASKED, load_module, on}, on->modules, source->first, length};
        on->modules = module;
    }
    STORE(source->own, module);
    unlock(&process.records_lock);
    return module;
}

RARE static void start_device(device *on, lw_module *kernels, lw_module *routines) {
    lw_module *sources[] = {kernels, routines};
    start_chore(&on->opening);
    for (int i = 0; i < COUNT(sources); i++)
        if (sources[i] && module_for(on, sources[i])) start_chore(sources[i]->own);
    if (routines) start_chore(&on->libraries);
}

/* Waits for all that the kernel needs but the libraries, and returns what stands in the way, or null. */
RARE static const char *ready_device(device *on, const lw_offer *offer, long *waited) {
    lw_module *sources[] = {offer->kernels, offer->routines};
    if (LOAD(on->opening.state) != DONE) start_device(on, offer->kernels, offer->routines);
    *waited += finish_chore(&on->opening);
    const char *objection = objection_to(on, offer);
    if (objection == on->problem && objection && first_time(&on->warned))
        say("cannot use %s, so kernels run on the CPU: %s", on == &devices[LW_CUDA] ? "CUDA" : "OpenCL", objection);
    if (objection) return objection;
    if (offer->needs & ~on->offers & LW_NEEDS_DOUBLE) return "the device has no double precision";
    if (offer->needs & ~on->offers & LW_NEEDS_FLOAT) return "the device does not round floats as C does";
    start_device(on, offer->kernels, offer->routines);
    for (int i = 0; i < COUNT(sources); i++) {
        loaded_module *module = sources[i] ? module_for(on, sources[i]) : NULL;
        if (module) *waited += finish_chore(&module->loading);
        if (sources[i] && !(module && module->handle)) return "its device code does not load";
    }
    return NULL;
}

PUBLIC RARE void lw_expect(lw_target target, lw_module *kernels, lw_module *routines) {
    static int files;
    KEEP_ERRNO;
    STORE(device_settings.expected, &devices[target]);
    if (switched_on("LOOPWRIGHT_FORCE") && !process_objection() && ADD(files, 1) < EXPECTED_FILES)
        start_device(&devices[target], kernels, routines);
}

PUBLIC RARE void lw_insist(void) { STORE(device_settings.has_insisting_offers, 1); }
