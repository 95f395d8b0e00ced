/* The life of a job: several processes, called ranks, that a launcher such as mpiexec has started from one program.
 *
 * Rank 0 runs the program. The others are workers: they serve its kernels, and never run a constructor or `main`.
 * `parts/start.c`, which only builds for `mpi` hold, makes these calls.
 */
#ifndef LOOPWRIGHT_JOB_H
#define LOOPWRIGHT_JOB_H

#include "loopwright.h"

/* Before the program's constructors. It returns only on rank 0, or where there is no job. */
void lw_join_job(void) LW_SYMBOL(join_job);
/* The same for workers alone, and before even the constructors of the program's shared libraries. */
void lw_join_early(int count, char **arguments, char **environment) LW_SYMBOL(join_early);
/* The process is about to end with this status, or to be replaced. If it goes on after all, it is alone. */
void lw_leave_job(int status) LW_SYMBOL(leave_job);

#endif
