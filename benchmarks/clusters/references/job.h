/* Rank 0 runs the same driver as Loopwright's program does. The others join in each time that it calls the kernel. */
#include <mpi.h>
#include <stdlib.h>

int driver(int argc, char **argv);
/* `order` holds the kernel's sizes. */
static void take_part(const int order[2]);

static int rank, ranks;

static void summon(int first, int second) { MPI_Bcast((int[2]){first, second}, 2, MPI_INT, 0, MPI_COMM_WORLD); }

/* Where part `index` of `count` starts, of `length` in all. */
static int cut(int length, int index, int count) { return (int)((long)length * index / count); }

/* Memory is kept from one call to the next, so a warm call takes no page faults. */
static double *kept(double **block, size_t count) {
    if (!*block && !(*block = malloc(count * sizeof(double) + 1)))
        MPI_Abort(MPI_COMM_WORLD, 1);
    return *block;
}

int main(int argc, char **argv) {
    int order[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0) {
        driver(argc, argv);
        summon(0, 0);
    } else {
        while (MPI_Bcast(order, 2, MPI_INT, 0, MPI_COMM_WORLD), order[0])
            take_part(order);
    }
    MPI_Finalize();
}
