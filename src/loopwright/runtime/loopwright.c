/* The whole run-time as one object:
 *
 *     cc -O2 -fPIC -c loopwright.c [-DLW_BLAS_PATH='"/path/to/libscipy_openblas.so"'] [-DLW_BLAS='"mkl"']
 *
 * The functions of loopwright.h are weak and all else is static. Where a process holds several copies, the linker or
 * the loader binds every call to the first, whose variables are then the one state. Each file uses only those above it.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "state.h"

#include "system.c"
#include "processor.c"
#include "room.c"
#include "libraries.c"
#include "memory.c"
#include "guards.c"
#include "rows.c"
#include "machine.c"
#include "cores.c"
#include "openmp.c"
#include "seats.c"
#include "workers.c"
#include "teams.c"
#include "threads.c"
#include "sweeps.c"
#include "blas.c"
#include "matrices.c"
#include "regions.c"
#include "tables.c"
#include "vectors.c"
#include "products.c"
#include "triangles.c"
#include "factors.c"
#include "eliminations.c"
#include "gram_schmidt.c"
#include "device/state.h"
#include "snapshots.c"
#include "compare.c"
#include "check.c"
#include "trace.c"
#include "sites.c"
#include "undo.c"

#include "device/cuda.c"
#include "device/program_cache.c"
#include "device/opencl.c"
#include "device/chores.c"
#include "device/visits.c"
#include "device/launch_log.c"
#include "device/pool.c"
#include "device/areas.c"
#include "device/staging.c"
#include "device/pages.c"
#include "device/startup.c"
#include "device/pinned.c"
#include "device/launches.c"
#include "device/writes.c"
#include "device/mirrors.c"
#include "device/held.c"
#include "device/placement.c"
#include "device/choice.c"
#include "device/offload.c"
#include "device/holds.c"
#include "device/streams.c"
#include "device/routines/routines.c"
