/* Matrix products over any region, with any steps.
 *
 * Each thread takes a tile of the result and cuts it into boxes, which go to the library as they are, and small
 * ragged blocks along the diagonals, which go there as copies padded with zeros.
 */

/* The fewest points at which the library overtakes a vectorised loop. */
#define SMALLEST_PRODUCT 2048.0
#define SMALLEST_PACKED_PRODUCT 8192.0
#define SMALLEST_RAGGED_PRODUCT 50000.0

#define PRODUCT_WORK 0.25 /* of a point, in the units of LW_GRAIN: the library does several in a cycle */
#define RAGGED_SIDE 48L   /* the longest side of a ragged block */
#define PACKED_SIDE 384L  /* the longest side of a copy of a matrix whose steps BLAS cannot take */
#define PARTIAL_SIDE 128L /* the longest side of a result that each thread may have a copy of */
#define MIRRORED_SIDE 96L /* the least side and depth at which half a product repays two passes over its result */

typedef struct {
    const precision *real;
    coefficient by;
    lw_matrix a, b, c;
    region points;
    int team;
    char *memory;  /* `room` bytes for each thread */
    long room;
    int packs;     /* some matrix must be copied before BLAS can take it */
    int is_square; /* b is the transpose of a */
    int is_paired; /* the transpose of the product is added too */
} product;

/* A thread's memory: a ragged block of each matrix, its partial result, and then a packed block of each matrix. */
static long ragged_bytes(const precision *real) { return RAGGED_SIDE * RAGGED_SIDE * real->size; }
static long partial_bytes(const precision *real) { return PARTIAL_SIDE * PARTIAL_SIDE * real->size; }
static long packed_bytes(const precision *real) { return PACKED_SIDE * PACKED_SIDE * real->size; }
static char *partial_memory(const product *job) { return job->memory + 3 * ragged_bytes(job->real); }
static char *packing_memory(const product *job) { return partial_memory(job) + partial_bytes(job->real); }

/* ---- Boxes ---- */

/* Points may be visited in any order, so an axis that runs backwards through memory can be turned round. */
static void turn_forwards(long size, long m, long n, long k, lw_matrix *a, lw_matrix *b, lw_matrix *c) {
    if (c->row_step < 0) *c = rows_reversed(size, m, *c), *a = rows_reversed(size, m, *a);
    if (c->column_step < 0) *c = columns_reversed(size, n, *c), *b = columns_reversed(size, n, *b);
    if (a->column_step < 0) *a = columns_reversed(size, k, *a), *b = rows_reversed(size, k, *b);
}

/* The matrix itself if BLAS can take it, and otherwise a copy at `memory`. */
static stored stored_or_packed(const precision *real, long m, long n, lw_matrix a, char *memory) {
    if (as_stored(m, n, a).order) return as_stored(m, n, a);
    lw_matrix copy = compact(memory, m, n, a);
    copy_matrix(real, m, n, a, copy);
    return as_stored(m, n, copy);
}

static int needs_packing(long size, long m, long n, long k, lw_matrix a, lw_matrix b, lw_matrix c) {
    turn_forwards(size, m, n, k, &a, &b, &c);
    return !as_stored(m, k, a).order || !as_stored(k, n, b).order || !as_stored(m, n, c).order;
}

static void multiply_box(const product *job, long m, long n, long k, lw_matrix a, lw_matrix b, lw_matrix c) {
    const precision *real = job->real;
    long size = real->size, side = job->packs ? PACKED_SIDE : LONGEST_CALL;
    char *memory = job->packs ? packing_memory(job) : NULL;
    long room = job->packs ? packed_bytes(real) : 0;
    turn_forwards(size, m, n, k, &a, &b, &c);
    for (long i = 0; i < m; i += side)
        for (long j = 0; j < n; j += side) {
            long rows = lw_min(side, m - i), columns = lw_min(side, n - j);
            lw_matrix tile = matrix_from(size, c, i, j);
            stored result = stored_or_packed(real, rows, columns, tile, memory);
            for (long p = 0; p < k; p += side) {
                long depth = lw_min(side, k - p);
                real->gemm((int)rows, (int)columns, (int)depth, &job->by,
                           stored_or_packed(real, rows, depth, matrix_from(size, a, i, p), memory + room),
                           stored_or_packed(real, depth, columns, matrix_from(size, b, p, j), memory + 2 * room),
                           result);
            }
            if (result.at != tile.at) copy_matrix(real, rows, columns, compact(memory, rows, columns, tile), tile);
        }
}

/* ---- Ragged blocks ---- */

static lw_matrix block_of_matrix(const product *job, const region *r, lw_matrix a, axis x, axis y) {
    return matrix_from(job->real->size, a, lowest(r, x), lowest(r, y));
}

/* Copies, or adds, the elements that the region uses. Both matrices start at the region's corner on axes x and y. */
static void transfer_used(const precision *real, const region *r, axis x, axis y, lw_matrix from, lw_matrix to,
                          int adding) {
    if (!runs_along_rows(to)) {
        transfer_used(real, r, y, x, transposed(from), transposed(to), adding);
        return;
    }
    for (long row = 0; row < extent(r, x); row++) {
        lw_range used = slice(r, x, lowest(r, x) + row, y);
        long column = used.low - lowest(r, y), length = used.high - used.low + 1;
        lw_vector source = first_row(matrix_from(real->size, from, row, column));
        lw_vector target = first_row(matrix_from(real->size, to, row, column));
        if (adding)
            real->add(length, 1, source, target);
        else
            real->copy(length, source, target);
    }
}

static lw_matrix zeros(const precision *real, char *memory, long m, long n, lw_matrix like) {
    memset(memory, 0, (size_t)(m * n * real->size));
    return compact(memory, m, n, like);
}

RARE static void multiply_with_loops(const product *job, const region *r) {
    const precision *real = job->real;
    for (long i = lowest(r, AXIS_I); i <= highest(r, AXIS_I); i++) {
        lw_range depths = slice(r, AXIS_I, i, AXIS_P), row = slice(r, AXIS_I, i, AXIS_J);
        for (long p = depths.low; p <= depths.high; p++) {
            lw_range used = slice(r, AXIS_P, p, AXIS_J);
            long j = lw_max(row.low, used.low), length = lw_min(row.high, used.high) - j + 1;
            real->add(length, job->by.real * element(real, job->a, i, p),
                      first_row(matrix_from(real->size, job->b, p, j)),
                      first_row(matrix_from(real->size, job->c, i, j)));
        }
    }
}

static void multiply_block(const product *job, const region *r) {
    const precision *real = job->real;
    long m = extent(r, AXIS_I), n = extent(r, AXIS_J), k = extent(r, AXIS_P);
    lw_matrix a = block_of_matrix(job, r, job->a, AXIS_I, AXIS_P), b = block_of_matrix(job, r, job->b, AXIS_P, AXIS_J);
    lw_matrix c = block_of_matrix(job, r, job->c, AXIS_I, AXIS_J);
    int pads_a = is_ragged(r, AXIS_I, AXIS_P), pads_b = is_ragged(r, AXIS_P, AXIS_J);
    if (pads_a) {
        lw_matrix padded = zeros(real, job->memory, m, k, a);
        transfer_used(real, r, AXIS_I, AXIS_P, a, padded, 0);
        a = padded;
    }
    if (pads_b) {
        lw_matrix padded = zeros(real, job->memory + ragged_bytes(real), k, n, b);
        transfer_used(real, r, AXIS_P, AXIS_J, b, padded, 0);
        b = padded;
    }
    int may_skip = !blas.is_openblas && real->type < SINGLE_COMPLEX; /* complex operands are known to be finite */
    if (((pads_a || may_skip) && !is_finite_matrix(real, k, n, b)) ||
        ((pads_b || may_skip) && !is_finite_matrix(real, m, k, a))) {
        multiply_with_loops(job, r); /* infinity times a padding zero must not count, and times a true one must */
    } else if (is_ragged(r, AXIS_I, AXIS_J)) {
        lw_matrix whole = zeros(real, job->memory + 2 * ragged_bytes(real), m, n, c);
        multiply_box(job, m, n, k, a, b, whole);
        transfer_used(real, r, AXIS_I, AXIS_J, whole, c, 1);
    } else {
        multiply_box(job, m, n, k, a, b, c);
    }
}

static void multiply_twin_block(product job, const region *r) {
    lw_matrix a = job.a;
    job.a = transposed(job.b), job.b = transposed(a);
    multiply_block(&job, r);
}

/* Does a triangle of a symmetric product, if that is what the region is. */
static int multiply_symmetric(const product *job, const region *r) {
    long n = extent(r, AXIS_I), k = extent(r, AXIS_P), shift = lowest(r, AXIS_J) - lowest(r, AXIS_I);
    long above = r->most[AXIS_I][AXIS_J] - shift, below = r->most[AXIS_J][AXIS_I] + shift;
    lw_matrix a = block_of_matrix(job, r, job->a, AXIS_I, AXIS_P), b = block_of_matrix(job, r, job->b, AXIS_P, AXIS_J);
    if ((job->is_paired ? shift != 0 : !is_transpose_of(a, b)) || n != extent(r, AXIS_J) ||
        lw_min(above, below) != 0 || lw_max(above, below) != n - 1 || lw_max(n, k) > LONGEST_CALL ||
        is_ragged(r, AXIS_I, AXIS_P) || is_ragged(r, AXIS_J, AXIS_P))
        return 0;
    stored left = as_stored(n, k, a), right = as_stored(n, k, transposed(b));
    stored result = as_stored(n, n, block_of_matrix(job, r, job->c, AXIS_I, AXIS_J));
    if (!left.order || left.order != right.order || !result.order) return 0;
    if (!blas.is_openblas && !(is_finite_matrix(job->real, n, k, a) && is_finite_matrix(job->real, k, n, b))) return 0;
    if (job->is_paired)
        job->real->syr2k(above ? UPPER : LOWER, (int)n, (int)k, job->by.real, left, right, result);
    else
        job->real->syrk(above ? UPPER : LOWER, (int)n, (int)k, job->by.real, left, result);
    return 1;
}

/* Where to cut y, which is ragged against x: beside a good stretch that all of x shares, or else in half. */
static long ragged_cut(const region *r, axis x, axis y) {
    lw_range common = common_slice(r, x, y);
    if (common.high - common.low < RAGGED_SIDE / 2)
        return lowest(r, y) + (extent(r, y) / 2 + TILE_ALIGNMENT - 1) / TILE_ALIGNMENT * TILE_ALIGNMENT;
    return common.low > lowest(r, y) ? common.low + 1 : common.high; /* leaves a triangle with its diagonal */
}

static void multiply_region(const product *job, const region *r) {
    axis longest = ORIGIN, against = ORIGIN;
    for (axis y = AXIS_I; y < ORIGIN; y++)
        for (axis x = AXIS_I; x < ORIGIN; x++)
            if (x != y && extent(r, y) > lw_max(RAGGED_SIDE, extent(r, longest)) && is_ragged(r, x, y))
                longest = y, against = x;
    if (longest == ORIGIN) {
        multiply_block(job, r);
        if (job->is_paired) multiply_twin_block(*job, r);
    } else if (!multiply_symmetric(job, r)) {
        long cut = ragged_cut(r, against, longest);
        region before = *r, after = *r;
        if (keep_below(&before, longest, cut)) multiply_region(job, &before);
        if (keep_from(&after, longest, cut)) multiply_region(job, &after);
    }
}

/* ---- Sharing among threads ---- */

static product threads_view(const product *job, int thread) {
    product own = *job;
    if (own.memory) own.memory += thread * own.room;
    return own;
}

static void tile_task(const void *frame, long first, long last, int thread) {
    product own = threads_view(frame, thread);
    (void)first, (void)last;
    if (keep_share(&own.points, thread, own.team)) multiply_region(&own, &own.points);
}

static void depth_task(const void *frame, long first, long last, int thread) {
    product own = threads_view(frame, thread);
    region *r = &own.points;
    lw_matrix partial = zeros(own.real, partial_memory(&own), extent(r, AXIS_I), extent(r, AXIS_J), own.c);
    own.c = matrix_from(own.real->size, partial, -lowest(r, AXIS_I), -lowest(r, AXIS_J));
    if (keep_from(r, AXIS_P, first) && keep_below(r, AXIS_P, last + 1)) multiply_region(&own, r);
}

/* With a small result and long sums, tiles would have every thread read nearly all of both operands. */
static int shares_depth(const product *job) {
    long side = lw_max(extent(&job->points, AXIS_I), extent(&job->points, AXIS_J));
    return job->team > 1 && side <= PARTIAL_SIDE && extent(&job->points, AXIS_P) >= 4 * side * job->team;
}

static void run_product(const product *job) {
    const region *r = &job->points;
    if (!job->memory || !shares_depth(job)) {
        lw_parallel_for(tile_task, job, 0, job->team - 1, job->team, LW_BLOCKS);
        return;
    }
    lw_parallel_for(depth_task, job, lowest(r, AXIS_P), highest(r, AXIS_P), job->team, LW_BLOCKS);
    for (int thread = 0; thread < job->team; thread++) {
        product own = threads_view(job, thread);
        lw_matrix partial = compact(partial_memory(&own), extent(r, AXIS_I), extent(r, AXIS_J), job->c);
        transfer_used(job->real, r, AXIS_I, AXIS_J, partial, block_of_matrix(job, r, job->c, AXIS_I, AXIS_J), 1);
    }
}

static long product_room(const precision *real, int packs) {
    return 3 * ragged_bytes(real) + partial_bytes(real) + (packs ? 3 * packed_bytes(real) : 0);
}

/* Copies and padding pay only where each element is used many times. */
static int worth_product(const product *job) {
    const region *r = &job->points;
    double points = count_points(r);
    long narrowest = lw_min(lw_min(extent(r, AXIS_I), extent(r, AXIS_J)), extent(r, AXIS_P));
    if (is_box(r) && !job->packs) return points >= SMALLEST_PRODUCT && narrowest >= 2;
    for (axis x = AXIS_I; x < ORIGIN; x++) {
        axis y = (axis)((x + 1) % ORIGIN);
        narrowest = lw_min(narrowest, r->most[x][y] + r->most[y][x] + 1);
    }
    return points >= (is_box(r) ? SMALLEST_PACKED_PRODUCT : SMALLEST_RAGGED_PRODUCT) && narrowest >= 8;
}

/* Returns 0, having done nothing, if it needs memory and gets none. A box that BLAS can take as it is needs none. */
static int multiply(product *job) {
    const region *r = &job->points;
    long m = extent(r, AXIS_I), n = extent(r, AXIS_J), k = extent(r, AXIS_P);
    int needs_memory = job->packs || !is_box(r);
    double work = count_points(r) * PRODUCT_WORK * (job->real->type >= SINGLE_COMPLEX ? 4 : 1);
    job->team = blas_team(lw_max(lw_min(m, MOST_CALLERS) * lw_min(n, MOST_CALLERS), k / 8), work);
    if (needs_memory || shares_depth(job)) {
        /* A block of our own is stored forwards, and so cannot be turned round with a matrix that runs backwards. */
        int packs = !as_stored(m, k, job->a).order || !as_stored(k, n, job->b).order || !as_stored(m, n, job->c).order;
        job->room = product_room(job->real, packs);
        job->memory = borrow_memory(FOR_PRODUCT, job->team * job->room);
        if (!job->memory && needs_memory) return 0;
        job->packs = job->memory && packs;
    }
    run_product(job);
    return_memory(FOR_PRODUCT, job->memory);
    return 1;
}

/* c += alpha a b, as a step of another routine, on matrices that BLAS can take once they are turned forwards. */
static void add_product(const precision *real, long m, long n, long k, double alpha, lw_matrix a, lw_matrix b,
                        lw_matrix c) {
    turn_forwards(real->size, m, n, k, &a, &b, &c);
    multiply(&(product){.real = real, .by = {.real = alpha}, .a = a, .b = b, .c = c, .points = whole_box(m, n, k)});
}

/* A matrix times its own transpose, added to a symmetric one, needs only a triangle and a copy of that. */
static int can_be_mirrored(const product *job) {
    long n = extent(&job->points, AXIS_I), k = extent(&job->points, AXIS_P);
    return job->is_square && (process.forcing || lw_min(n, k) >= MIRRORED_SIDE) &&
           is_symmetric_in_parallel(job->real, n, job->c);
}

static int multiply_and_mirror(product job) {
    long n = extent(&job.points, AXIS_I);
    keep_band(&job.points, AXIS_I, AXIS_J, (lw_range){LW_LOWEST, 0});
    if (!multiply(&job)) return 0;
    copy_in_parallel(job.real, n, n, STRICT_TRIANGLE, job.c, transposed(job.c));
    return 1;
}

static int multiply_plain(product *job) {
    const precision *real = job->real;
    long m = extent(&job->points, AXIS_I), n = extent(&job->points, AXIS_J), k = extent(&job->points, AXIS_P);
    job->packs = needs_packing(real->size, m, n, k, job->a, job->b, job->c);
    if (!(process.forcing || worth_product(job)) || !have_blas()) return 0;
    if ((job->by.conjugates_a || job->by.conjugates_b) && !blas.is_openblas) return 0;
    if (real->type >= SINGLE_COMPLEX &&
        !(is_finite_in_parallel(real, m, k, job->a) && is_finite_in_parallel(real, k, n, job->b)))
        return 0;
    return can_be_mirrored(job) ? multiply_and_mirror(*job) : multiply(job);
}

static int multiply_tabled(product *job) {
    const region *r = &job->points;
    long m = highest(r, AXIS_I) + 1, n = highest(r, AXIS_J) + 1, k = highest(r, AXIS_P) + 1;
    tabled operands[] = {operand_on(job->real, r, AXIS_I, AXIS_P, job->a),
                         operand_on(job->real, r, AXIS_P, AXIS_J, job->b),
                         operand_on(job->real, r, AXIS_I, AXIS_J, job->c)};
    char *memory;
    job->packs = operands[0].given.table || operands[1].given.table || operands[2].given.table;
    if (!can_be_written(extent(r, AXIS_I), extent(r, AXIS_J), operands[2].given) ||
        !(process.forcing || worth_product(job)) || !have_blas() ||
        !pack_operands(operands, (const long[][2]){{m, k}, {k, n}, {m, n}}, 3, &memory))
        return 0;
    job->a = operands[0].plain, job->c = operands[2].plain;
    job->b = job->is_square ? transposed(job->a) : operands[1].plain;
    int done = multiply_plain(job);
    if (done) unpack_rows(&operands[2]);
    return_memory(FOR_TABLES, memory);
    return done;
}

static int gemm(const precision *real, long m, long n, long k, coefficient by, lw_matrix a, lw_matrix b, lw_matrix c,
                const lw_bands *bands, int is_paired) {
    if (m <= 0 || n <= 0 || k <= 0) return 1;
    if (!process.forcing && (double)m * (double)n * (double)k < SMALLEST_PRODUCT) return 0;
    if (lw_max(m, lw_max(n, k)) > LONGEST_AXIS) return 0;
    BLAS_ROUTINE;
    product job = {.real = real, .by = by, .a = a, .b = b, .c = c, .points = whole_box(m, n, k)};
    job.is_paired = is_paired;
    job.is_square = !bands && m == n && real->type < SINGLE_COMPLEX && is_transpose_of(a, b);
    region *r = &job.points;
    if (bands && !(keep_band(r, AXIS_I, AXIS_J, bands->ji) && keep_band(r, AXIS_I, AXIS_P, bands->pi) &&
                   keep_band(r, AXIS_J, AXIS_P, bands->pj)))
        return 1;
    if (!is_plain_factor(__builtin_fabs(by.real) + __builtin_fabs(by.imaginary))) return 0;
    if (a.table || b.table || c.table) return multiply_tabled(&job) && done_by_library();
    return has_distinct_elements(extent(r, AXIS_I), extent(r, AXIS_J), c) && multiply_plain(&job) && done_by_library();
}

PUBLIC int lw_dgemm(long m, long n, long k, double alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                    const lw_bands *bands) {
    return gemm(&double_precision, m, n, k, (coefficient){.real = alpha}, a, b, c, bands, 0);
}

PUBLIC int lw_sgemm(long m, long n, long k, float alpha, lw_matrix a, lw_matrix b, lw_matrix c, const lw_bands *bands) {
    return gemm(&float_precision, m, n, k, (coefficient){.real = alpha}, a, b, c, bands, 0);
}

static int syr2k(const precision *real, long m, long n, long k, double alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                 const lw_bands *bands) {
    if (m != n || !bands || a.table || b.table || !as_stored(m, k, a).order || !as_stored(k, n, b).order) return 0;
    return gemm(real, m, n, k, (coefficient){.real = alpha}, a, b, c, bands, 1);
}

PUBLIC int lw_dsyr2k(long m, long n, long k, double alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                     const lw_bands *bands) {
    return syr2k(&double_precision, m, n, k, alpha, a, b, c, bands);
}

PUBLIC int lw_ssyr2k(long m, long n, long k, float alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                     const lw_bands *bands) {
    return syr2k(&float_precision, m, n, k, alpha, a, b, c, bands);
}

PUBLIC int lw_zgemm(long m, long n, long k, double _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                    int conjugate_a, int conjugate_b) {
    coefficient by = {__real__ alpha, __imag__ alpha, conjugate_a, conjugate_b};
    return gemm(&double_complex_precision, m, n, k, by, a, b, c, NULL, 0);
}

PUBLIC int lw_cgemm(long m, long n, long k, float _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                    int conjugate_a, int conjugate_b) {
    coefficient by = {__real__ alpha, __imag__ alpha, conjugate_a, conjugate_b};
    return gemm(&float_complex_precision, m, n, k, by, a, b, c, NULL, 0);
}
