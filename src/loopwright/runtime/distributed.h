/* Distributed arrays, for libraries built from models: their bytes stay on the ranks from one call to the next.
 *
 * Rank 0 reserves addresses for such an array and has memory for its own share alone, so it may outgrow any node.
 * The program reaches it only through these functions and the library's, and only from its first thread. Without a job
 * it is ordinary memory.
 */
#ifndef LOOPWRIGHT_DISTRIBUTED_H
#define LOOPWRIGHT_DISTRIBUTED_H

#include "parts.h"

/* The library's kernels, as in lw_parts_offer. */
typedef struct { int among; lw_target target; } lw_company;

/* Its contents are undefined. Null if some rank cannot reserve so many addresses. */
void *lw_distribute(lw_company company, long bytes) LW_SYMBOL(distribute);
/* Also takes null, and what lw_intermediate gave. */
void lw_undistribute(void *array) LW_SYMBOL(undistribute);

/* They return 0, having copied nothing, unless all the bytes lie in the array. */
int lw_write_distributed(void *array, long offset, const void *from, long bytes) LW_SYMBOL(write_distributed);
int lw_read_distributed(const void *array, long offset, void *to, long bytes) LW_SYMBOL(read_distributed);

/* Around the library's loops. Unless they announce every use of memory, the arrays come to rank 0 first. */
int lw_enter_library(int announces) LW_SYMBOL(enter_library);
void lw_leave_library(int state) LW_SYMBOL(leave_library);
/* Between those two, in place of malloc. It is distributed only if the caller has such arrays. */
void *lw_intermediate(lw_company company, long bytes) LW_SYMBOL(intermediate);

#endif
