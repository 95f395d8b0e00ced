/* A model's ports and sizes as tables, and the fitting of arrays to them. The program and the Python binding use it. */
#ifndef LW_PORTS_H
#define LW_PORTS_H

#include <limits.h>
#include <stddef.h>

#define LW_HIGHEST_RANK 64
#define LW_UNKNOWN LONG_MIN
#define LW_MESSAGE 4096

typedef struct {
    long rank, extents[LW_HIGHEST_RANK];
} lw_shape;

typedef struct {
    const char *name;
    long usual; /* where nothing else gives it; LW_UNKNOWN for the stream's length */
    int is_fixed;
} lw_size;

typedef struct {
    const char *name;
    const char *type;     /* "float64" */
    const char *declared; /* "float64[N, N + 1]" */
    int rank, first_axis; /* axes are numbered through all the ports */
    int is_stream;
} lw_port;

typedef struct {
    int sizes, inputs, ports;
    const lw_size *size;
    const lw_port *port; /* the inputs first */
    /* NaN if a size that it uses is. A long double holds every long exactly, and does not wrap around. */
    long double (*extent)(int axis, const long double *sizes);
    const char *rounds; /* by axis: '1' if different sizes may give one extent */
    int (*call)(const long *sizes, void *const *arrays);
    const char *(*fault)(int fault);
} lw_interface;

/* Completes `sizes`, where they are LW_UNKNOWN, from the inputs' `shapes`, and then gives the outputs theirs.
 * Returns 0, or -1 with up to LW_MESSAGE bytes in `message`. That calls each input by its label, and puts `setting`
 * before any sizes that it proposes. */
int lw_fit(const lw_interface *model, long *sizes, lw_shape *shapes, const char *const *labels, const char *setting,
           char *message);

#endif
