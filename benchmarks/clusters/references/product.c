/* Blocks of C on a grid of ranks, which is GRID_COLUMNS wide. Rank 0 sends each panel of A and B once, and it is
 * broadcast along its row or column of the grid. Each rank then makes one call of OpenBLAS. */
#include "job.h"

void scipy_cblas_dgemm(int order, int a_form, int b_form, int m, int n, int k, double alpha, const double *a, int lda,
                       const double *b, int ldb, double beta, double *c, int ldc);
enum { ROW_MAJOR = 101, AS_STORED = 111 };

typedef struct { int top, rows, left, columns; } block;

static block block_of(int r, int n, int width) {
    int top = cut(n, r / width, ranks / width), left = cut(n, r % width, width);
    return (block){top, cut(n, r / width + 1, ranks / width) - top, left, cut(n, r % width + 1, width) - left};
}

static MPI_Datatype strided(int rows, int columns, int stride) {
    MPI_Datatype type;
    MPI_Type_vector(rows, columns, stride, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void send_panels(int n, int width, const double *a, const double *b) {
    MPI_Request requests[ranks];
    int count = 0;
    for (int r = 1; r < ranks; r++) {
        block it = block_of(r, n, width);
        MPI_Datatype panel = strided(n, it.columns, n);
        if (r % width == 0)
            MPI_Isend(a + (size_t)it.top * n, it.rows * n, MPI_DOUBLE, r, 0, MPI_COMM_WORLD, &requests[count++]);
        else if (r < width)
            MPI_Isend(b + it.left, 1, panel, r, 0, MPI_COMM_WORLD, &requests[count++]);
        MPI_Type_free(&panel);
    }
    while (count--)
        MPI_Wait(&requests[count], MPI_STATUS_IGNORE);
}

/* Rank 0 has the whole matrices, and works in place. */
static void multiply_blocks(int n, int width, double *a, double *b, double *c) {
    static MPI_Comm along, down;
    static int has_grid;
    if (!has_grid++) {
        MPI_Comm_split(MPI_COMM_WORLD, rank / width, rank, &along);
        MPI_Comm_split(MPI_COMM_WORLD, rank % width, rank, &down);
    }
    block mine = block_of(rank, n, width);
    int stride = rank ? mine.columns : n;
    MPI_Datatype panel = strided(n, mine.columns, stride);
    if (rank == 0)
        send_panels(n, width, a, b);
    else if (rank % width == 0)
        MPI_Recv(a, mine.rows * n, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (rank < width)
        MPI_Recv(b, 1, panel, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(a, mine.rows * n, MPI_DOUBLE, 0, along);
    MPI_Bcast(b, 1, panel, 0, down);
    MPI_Type_free(&panel);

    MPI_Request requests[ranks];
    for (int r = 1; rank == 0 && r < ranks; r++) {
        block it = block_of(r, n, width);
        MPI_Datatype place = strided(it.rows, it.columns, n);
        MPI_Irecv(c + (size_t)it.top * n + it.left, 1, place, r, 1, MPI_COMM_WORLD, &requests[r]);
        MPI_Type_free(&place);
    }
    if (mine.rows && mine.columns)
        scipy_cblas_dgemm(ROW_MAJOR, AS_STORED, AS_STORED, mine.rows, mine.columns, n, 1, a, n, b, stride, 0, c, stride);
    if (rank)
        MPI_Send(c, mine.rows * mine.columns, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    for (int r = 1; rank == 0 && r < ranks; r++)
        MPI_Wait(&requests[r], MPI_STATUS_IGNORE);
}

static void take_part(const int order[2]) {
    static double *a, *b, *c;
    size_t n = order[0];
    block mine = block_of(rank, order[0], order[1]);
    multiply_blocks(order[0], order[1], kept(&a, mine.rows * n), kept(&b, n * mine.columns),
                    kept(&c, (size_t)mine.rows * mine.columns));
}

void multiply(int n, const double *a, const double *b, double *c) {
    int width = getenv("GRID_COLUMNS") ? atoi(getenv("GRID_COLUMNS")) : 1;
    summon(n, width);
    multiply_blocks(n, width, (double *)a, (double *)b, c);
}
