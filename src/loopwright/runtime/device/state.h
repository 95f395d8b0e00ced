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

/* The routines define this. It runs once, for CUDA alone, when a kernel that has routines first takes the device: on a
 * thread of its own, with the context current, while the kernel's arrays go up. Of the above it may call cuda_stream. */
static void load_device_libraries(void);
FOR_ROUTINES void await_device_libraries(void); /* the wait counts as start-up */
