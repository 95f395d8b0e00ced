/* The time of one short message and of one long one, between the first rank and the last. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { LONG_BYTES = 1 << 25, TRIES = 5 };
static char data[LONG_BYTES];

static double one_way(int rank, int last, int bytes, int rounds) {
    double best = 1e9;
    for (int try = 0; try < TRIES; try++) {
        double start = MPI_Wtime();
        for (int round = 0; round < 2 * rounds; round++) {
            int from = round % 2 ? last : 0, to = last - from;
            if (rank == from)
                MPI_Send(data, bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD);
            else if (rank == to)
                MPI_Recv(data, bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        double seconds = (MPI_Wtime() - start) / (2 * rounds);
        best = seconds < best ? seconds : best;
    }
    return best;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    memset(data, 1, sizeof data);
    double latency = one_way(rank, ranks - 1, 8, 100), bulk = one_way(rank, ranks - 1, LONG_BYTES, 2);
    if (rank == 0)
        printf("latency %.9f\nbandwidth %.0f\n", latency, LONG_BYTES / bulk);
    MPI_Finalize();
}
