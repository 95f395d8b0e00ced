/* Gram-Schmidt in blocks, so that nearly all the work is in matrix products.
 *
 * The modified method projects a column x on each q after taking the earlier ones out of it. For a block of them,
 *
 *     r[j] = q[j]'(x - sum over p < j of q[p] r[p]) = q[j]'x - sum over p < j of (q[j]'q[p]) r[p]
 *
 * which is a product and a triangular solve. That only regroups the loops' sums, and takes no two q to be orthogonal,
 * so it loses no more orthogonality than they do. Without the solve it would be the classical method between blocks.
 *
 * All work is on copies. NaN or infinity anywhere reaches some norm, and checking those is enough.
 */

#define BASIS_COLUMNS 64L /* are taken out of all later columns at once */
#define LEAF_COLUMNS 4L   /* for matrix-vector products */
#define FEWEST_ORTHOGONALISED 48L /* with fewer columns, the copies cost more than blocks save */

/* All are stored by columns. */
typedef struct {
    const precision *real;
    long m;
    int is_modified;
    lw_matrix x, projected; /* the latter is x itself, or for the classical method the input */
    lw_matrix r;            /* transposed, so below its diagonal */
    lw_matrix squares, norms;
    lw_matrix basis;        /* the q of the current block */
    char *overlaps;         /* room for their products with each other */
} orthogonalisation;

static lw_matrix by_columns(char *at, long m) { return (lw_matrix){at, 1, m, NULL}; }

static lw_matrix columns_from(const orthogonalisation *job, lw_matrix a, long j) {
    return matrix_from(job->real->size, a, 0, j);
}

/* Takes `k` finished columns from `at` on out of the `n` that follow them. */
static void project_out(const orthogonalisation *job, long at, long k, long n) {
    const precision *real = job->real;
    long m = job->m;
    lw_matrix q = columns_from(job, job->basis, at % BASIS_COLUMNS), x = columns_from(job, job->x, at + k);
    lw_matrix projected = columns_from(job, job->projected, at + k);
    lw_matrix r = transposed(matrix_from(real->size, job->r, at + k, at));
    if (k == 1) {
        run_gemv(&(vector_job){real, n, m, 1, first_column(q), first_row(r), transposed(projected), NULL});
        run_ger(&(vector_job){real, n, m, -1, first_column(q), first_row(r), transposed(x), NULL});
        return;
    }
    add_product(real, k, n, m, 1, transposed(q), projected, r);
    if (job->is_modified) {
        lw_matrix overlaps = zeros(real, job->overlaps, k, k, r);
        add_product(real, k, k, m, 1, transposed(q), q, overlaps);
        apply_triangle(&(triangle){real, TRSM, 1, k, n, overlaps, r, {0}});
    }
    add_product(real, m, n, k, -1, q, r, x);
}

static int normalise(const orthogonalisation *job, long j) {
    const precision *real = job->real;
    lw_matrix x = columns_from(job, job->x, j), norm = matrix_from(real->size, job->norms, j, 0);
    lw_vector square = first_column(matrix_from(real->size, job->squares, j, 0));
    lw_vector q = first_column(columns_from(job, job->basis, j % BASIS_COLUMNS));
    run_gemv(&(vector_job){real, 1, job->m, 1, first_column(x), square, transposed(x), NULL});
    real->copy(1, square, first_column(norm));
    /* The run-time links without the maths library, and a square root is the Cholesky factor of one element. */
    if (!factor_cholesky(&(factors){.real = real, .n = 1, .a = norm}, 0, 1)) return 0;
    real->copy(job->m, first_column(x), q);
    real->divide(job->m, real->get(norm.at), q);
    return 1;
}

/* Finishes `n` columns from `at` on, out of which all earlier ones have been taken. */
static int orthogonalise(const orthogonalisation *job, long at, long n) {
    while (n > 1) {
        long k = n > BASIS_COLUMNS ? BASIS_COLUMNS : n > LEAF_COLUMNS ? first_half(n) : 1;
        if (!orthogonalise(job, at, k)) return 0;
        project_out(job, at, k, n - k);
        at += k, n -= k;
    }
    return normalise(job, at);
}

static void divide_task(const void *frame, long first, long last, int thread) {
    const orthogonalisation *job = frame;
    (void)thread;
    for (long j = first; j <= last; j++)
        job->real->divide(job->m, element(job->real, job->norms, j, 0), first_column(columns_from(job, job->x, j)));
}

static int worth_orthogonalising(long m, long n) {
    if (m < 1 || n < 2 || lw_max(m, n) > LONGEST_CALL / BASIS_COLUMNS) return 0;
    return process.forcing || lw_min(m, n) >= FEWEST_ORTHOGONALISED;
}

/* `a` is null for the modified method. */
static int gram_schmidt(const precision *real, long m, long n, const lw_matrix *a, lw_matrix x, lw_matrix q,
                        lw_matrix r, lw_matrix s, lw_matrix d) {
    if (!worth_orthogonalising(m, n)) return 0;
    tabled columns = operand_of(real, m, n, WHOLE, x), basis = operand_of(real, m, n, WHOLE, q);
    tabled projections = operand_of(real, n, n, STRICT_TRIANGLE, r);
    tabled squares = operand_of(real, n, 1, WHOLE, s), norms = operand_of(real, n, 1, WHOLE, d);
    if (!can_be_written(m, n, columns.given) || !can_be_written(m, n, basis.given) ||
        !can_be_written(n - 1, n - 1, projections.given) || !can_be_written(n, 1, squares.given) ||
        !can_be_written(n, 1, norms.given))
        return 0;
    BLAS_ROUTINE;
    if (!have_blas() || !blas.routines[real->type][POTRF]) return 0;
    long size = real->size, block = lw_min(n, BASIS_COLUMNS), bytes = 0;
    long x_at = lw_reserve(&bytes, m * n * size), a_at = a ? lw_reserve(&bytes, m * n * size) : x_at;
    long r_at = lw_reserve(&bytes, n * n * size), s_at = lw_reserve(&bytes, 2 * n * size);
    long q_at = lw_reserve(&bytes, m * block * size), overlaps_at = lw_reserve(&bytes, block * block * size);
    char *memory = borrow_memory(FOR_COPIES, bytes);
    if (!memory) return 0;

    orthogonalisation job = {
        .real = real, .m = m, .is_modified = !a,
        .x = by_columns(memory + x_at, m), .projected = by_columns(memory + a_at, m), .r = by_columns(memory + r_at, n),
        .squares = by_columns(memory + s_at, n), .norms = by_columns(memory + s_at + n * size, n),
        .basis = by_columns(memory + q_at, m), .overlaps = memory + overlaps_at,
    };
    if (a) {
        tabled input = operand_of(real, m, n, WHOLE, *a);
        load_operand(&input, m, n, WHOLE, job.projected);
    }
    load_operand(&columns, m, n, WHOLE, job.x);
    load_operand(&projections, n, n, STRICT_TRIANGLE, job.r);
    load_operand(&squares, n, 1, WHOLE, job.squares);
    int done = orthogonalise(&job, 0, n);
    if (done) {
        store_operand(&projections, n, n, STRICT_TRIANGLE, job.r);
        store_operand(&squares, n, 1, WHOLE, job.squares);
        store_operand(&norms, n, 1, WHOLE, job.norms);
        if (!is_same_matrix(x, q)) store_operand(&columns, m, n, WHOLE, job.x);
        lw_parallel_for(divide_task, &job, 0, n - 1, blas_team(n, (double)m * (double)n), LW_BLOCKS);
        store_operand(&basis, m, n, WHOLE, job.x);
    }
    return_memory(FOR_COPIES, memory);
    return done && done_by_library();
}

PUBLIC int lw_dmgs(long m, long n, lw_matrix x, lw_matrix q, lw_matrix r, lw_matrix s, lw_matrix d) {
    return gram_schmidt(&double_precision, m, n, NULL, x, q, r, s, d);
}

PUBLIC int lw_smgs(long m, long n, lw_matrix x, lw_matrix q, lw_matrix r, lw_matrix s, lw_matrix d) {
    return gram_schmidt(&float_precision, m, n, NULL, x, q, r, s, d);
}

PUBLIC int lw_dcgs(long m, long n, lw_matrix a, lw_matrix x, lw_matrix q, lw_matrix r, lw_matrix s, lw_matrix d) {
    return gram_schmidt(&double_precision, m, n, &a, x, q, r, s, d);
}

PUBLIC int lw_scgs(long m, long n, lw_matrix a, lw_matrix x, lw_matrix q, lw_matrix r, lw_matrix s, lw_matrix d) {
    return gram_schmidt(&float_precision, m, n, &a, x, q, r, s, d);
}
