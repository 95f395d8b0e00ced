/* Programs that cannot be run as a job, or that must be left to run as their own. All ranks come to the same answer. */

int PMPI_Finalize(void) __attribute__((weak));

/* In the loader's copy of an object's dynamic section, an address is absolute on most systems and an offset on some. */
RARE static const char *names_of(const struct dl_phdr_info *object, size_t *bytes) {
    uintptr_t names = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; object->dlpi_phdr[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
            else if (entry->d_tag == DT_STRSZ) *bytes = entry->d_un.d_val;
    }
    return (const char *)(names && names < object->dlpi_addr ? names + object->dlpi_addr : names);
}

/* Being linked with MPI is not enough: mpicc does that to any program. */
RARE static int calls_mpi(struct dl_phdr_info *object, size_t size, void *nothing) {
    static const char starters[][20] = {"MPI_Init", "MPI_Init_thread", "MPI_Session_init", "mpi_init_",
                                        "mpi_init_thread_", "mpi_init_f08_", "mpi_init_thread_f08_"};
    const char *file = strrchr(object->dlpi_name, '/'), *names = names_of(object, &size);
    (void)nothing;
    if (file && !strncmp(file, "/libmpi", 7)) return 0;
    for (int i = 0; names && i < COUNT(starters); i++)
        if (memmem(names, size, starters[i], strnlen(starters[i], sizeof *starters) + 1)) return 1;
    return 0;
}

RARE static int uses_mpi_itself(void) {
    return PMPI_Finalize && (lw_is_our_code((void (*)(void))PMPI_Finalize) || dl_iterate_phdr(calls_mpi, NULL));
}

/* Whether a running program has opened the library that holds us. All its ranks have then had side effects. */
RARE static int is_opened_late(void) {
    int (*trace_back)(void **, int);
    void *frames[32];
    Dl_info place;
    if (lw_is_our_code((void (*)(void))getauxval(AT_ENTRY))) return 0;
    *(void **)&trace_back = can_load_libraries() ? dlsym(RTLD_DEFAULT, "backtrace") : NULL;
    for (int n = trace_back ? trace_back(frames, COUNT(frames)) : 0; n--;)
        if (find_library_of(frames[n], &place) && strstr(place.dli_fname, "/libc.so")) return 1;
    return 0;
}

/* A C program may have a `connect` or a `read` of its own, which MPI would then call in place of the system's. */
RARE static const char *name_taken_from_system(void) {
    static const char names[][12] = {
        "accept", "access", "bind",   "close",  "connect", "dup",    "getline", "index", "kill",   "link",  "listen",
        "open",   "pipe",   "poll",   "random", "read",    "recv",   "select",  "send",  "signal", "sleep", "socket",
        "stat",   "time",   "unlink", "write",  "shutdown", "sysconf", "syscall", "uname", "usleep",
    };
    Dl_info program, place;
    if (dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path")) return NULL; /* its functions pass the calls on */
    if (!find_library_of((void *)getauxval(AT_ENTRY), &program)) return NULL;
    for (int i = 0; i < COUNT(names); i++) {
        int (*locate)(const void *, Dl_info *, const ElfW(Sym) **, int);
        const ElfW(Sym) *symbol = NULL;
        *(void **)&locate = dlsym(RTLD_DEFAULT, "dladdr1");
        if (locate && locate(dlsym(RTLD_DEFAULT, names[i]), &place, &symbol, RTLD_DL_SYMENT) &&
            place.dli_fbase == program.dli_fbase && symbol && symbol->st_shndx != SHN_UNDEF)
            return names[i];
    }
    return NULL;
}
