/* What the parts of a model's program share. Whatever cannot do its job calls lw_fail. */
#ifndef LW_PROGRAM_H
#define LW_PROGRAM_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "ports.h"

extern const lw_interface lw_program;

/* Says why, and exits with status 2. */
__attribute__((noreturn, format(printf, 1, 2))) void lw_fail(const char *format, ...);

/* ---- files.c: arrays live in mapped files, so that they may be larger than memory ---- */

typedef struct {
    char *at;
    size_t bytes;
    int file;
} lw_mapping;

lw_mapping lw_map_input(const char *path);

/* The absolute path, without links, of an output that may be written. */
char *lw_destination(const char *path);

/* A file with no name in the folder of `destination`. It vanishes however the program ends, unless it is published. */
lw_mapping lw_map_draft(const char *destination, size_t bytes);

/* Puts each draft at its destination, if that is not null. None is replaced before all are ready. */
void lw_publish(const lw_mapping *drafts, char *const *destinations, int count);

/* From now on the pages of these mappings go back to the system's cache soon after they are used. */
void lw_keep_light(const lw_mapping *mappings, int count);

/* ---- npy.c: NumPy's format, versions 1 to 3 ---- */

#define LW_NPY_MAGIC "\x93NUMPY"
#define LW_NPY_HEADER 2048

typedef struct {
    char type[32]; /* as NumPy names it */
    size_t item_bytes, bytes;
    int is_swapped, is_column_major;
    lw_shape shape;
    const char *data;
} lw_npy;

/* Of a file that is known to hold all its data. */
lw_npy lw_npy_read(const char *path, lw_mapping file);

/* Whether its data are row-major, aligned and in this machine's byte order. lw_npy_convert makes such a copy. */
int lw_npy_is_plain(const lw_npy *array);
void lw_npy_convert(const lw_npy *array, char *copy);

size_t lw_npy_bytes(const char *type, const lw_shape *shape);

/* Returns the header's length, which keeps the data aligned. */
size_t lw_npy_header(char header[LW_NPY_HEADER], const char *type, const lw_shape *shape);

#endif
