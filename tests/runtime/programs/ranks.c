/* An MPI program with one loop worth sharing. */
#include <mpi.h>
#include <stdio.h>

static long steps_below(int limit) {
    long steps = 0;
    for (int start = 1; start < limit; start++)
        for (long value = start; value != 1; value = value % 2 ? 3 * value + 1 : value / 2) steps++;
    return steps;
}

int main(int count, char **arguments) {
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long own = steps_below(10000 * count), total;
    MPI_Reduce(&own, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%ld\n", total);
    return MPI_Finalize();
}
