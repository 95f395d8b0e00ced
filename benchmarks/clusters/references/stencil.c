/* Bands of rows. Each sweep does its two edge rows first, and they travel while it does the rest. */
#include "job.h"

static void sweep(int n, int first, int end, const double *restrict from, double *restrict to) {
    for (size_t i = first; (int)i < end; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] = 0.2 * (from[i * n + j] + from[i * n + j - 1] + from[i * n + j + 1] +
                                   from[(i - 1) * n + j] + from[(i + 1) * n + j]);
}

/* A band is rows 1 to `rows`, between two rows that belong to its neighbours or to the border. */
static void step_band(int n, int rows, int above, int below, const double *from, double *to) {
    MPI_Request requests[4];
    MPI_Irecv(to, n, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(to + (size_t)(rows + 1) * n, n, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    sweep(n, 1, 2, from, to);
    sweep(n, rows, rows + 1, from, to);
    MPI_Isend(to + n, n, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(to + (size_t)rows * n, n, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    sweep(n, 2, rows, from, to);
    MPI_Waitall(4, requests, (MPI_Status[4]){0});
}

/* Rank 0 has the whole grids, and works on its band in place. */
static void relax_bands(int n, int steps, double *grids[2]) {
    int busy = ranks < n - 2 ? ranks : n - 2, starts[ranks], counts[ranks];
    for (int r = 0; r < ranks; r++) {
        starts[r] = r < busy ? cut(n - 2, r, busy) : 0;
        counts[r] = r < busy ? cut(n - 2, r + 1, busy) - starts[r] : 0;
    }
    int rows = counts[rank], above = rank ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < busy ? rank + 1 : MPI_PROC_NULL;
    MPI_Datatype row;
    MPI_Type_contiguous(n, MPI_DOUBLE, &row);
    MPI_Type_commit(&row);
    for (int g = 0; g < 2; g++) {
        MPI_Request requests[ranks];
        for (int r = 1; rank == 0 && r < busy; r++)
            MPI_Isend(grids[g] + (size_t)starts[r] * n, counts[r] + 2, row, r, 1, MPI_COMM_WORLD, &requests[r]);
        for (int r = 1; rank == 0 && r < busy; r++)
            MPI_Wait(&requests[r], MPI_STATUS_IGNORE);
        if (rank && rows)
            MPI_Recv(kept(&grids[g], (size_t)(rows + 2) * n), rows + 2, row, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int step = 0; rows && step < steps; step += 2) {
        step_band(n, rows, above, below, grids[0], grids[1]);
        step_band(n, rows, above, below, grids[1], grids[0]);
    }
    for (int g = 0; g < 2; g++) {
        double *band = rows ? grids[g] + n : NULL;
        MPI_Gatherv(rank ? band : MPI_IN_PLACE, rows, row, band, counts, starts, row, 0, MPI_COMM_WORLD);
    }
    MPI_Type_free(&row);
}

static void take_part(const int order[2]) {
    static double *grids[2];
    relax_bands(order[0], order[1], grids);
}

void relax(int n, int steps, double *a, double *b) {
    summon(n, steps);
    relax_bands(n, steps, (double *[2]){a, b});
}
