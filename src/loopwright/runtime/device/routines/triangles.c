/* Triangular solves and products on the device. A solve is by recursion, as on the CPU, down to triangles.cl. */

#define SOLVED_STRIP 8L       /* STRIP in triangles.cl */
#define SUBSTITUTED_SIDE 128L /* a triangle of this side, or a right-hand side this narrow, does not repay products */
#define SUBSTITUTED_COLUMNS 32L

/* About half, in whole blocks. */
static long half_in_blocks(long n) { return parts_of(n, 2 * GROUP_SIDE) * GROUP_SIDE; }

/* For i ascending, x[i][j] -= sum over p < i of t[i][p] y[p][j], and y[i][j] = x[i][j] / (unit ? 1 : d[i][0]). */
RARE static void substitute_in_blocks(const precision *real, long m, long n, int unit, lw_matrix t, lw_matrix d,
                                      lw_matrix x, lw_matrix y) {
    for (long at = 0; at < m; at += GROUP_SIDE)
        RUN_KERNEL(real, SOLVE_KERNEL, (at ? parts_of(m - at, GROUP_SIDE) : 1) * parts_of(n, SOLVED_STRIP), 1, m, n, at,
                   unit, MATRIX_WORDS(t), MATRIX_WORDS(d), MATRIX_WORDS(x), MATRIX_WORDS(y));
}

RARE static void solve_triangle(const precision *real, long m, long n, lw_matrix t, lw_matrix b, int unit) {
    if (m <= SUBSTITUTED_SIDE || n <= SUBSTITUTED_COLUMNS) {
        substitute_in_blocks(real, m, n, unit, t, (lw_matrix){t.at, diagonal_of(t).step, 0, NULL}, b, b);
        return;
    }
    long k = half_in_blocks(m);
    lw_matrix rest = matrix_from(real->size, b, k, 0);
    solve_triangle(real, k, n, t, b, unit);
    subtract_product(real, m - k, n, k, matrix_from(real->size, t, k, 0), b, rest, ANY_DIAGONAL);
    solve_triangle(real, m - k, n, matrix_from(real->size, t, k, k), rest, unit);
}

static int can_write_on_device(long m, long n, lw_matrix a) {
    return lw_max(m, n) <= LONGEST_EXTENT && has_distinct_elements(m, n, a);
}

RARE static int device_trsm(const precision *real, long m, long n, lw_matrix t, lw_matrix b, int unit) {
    KEEP_ERRNO;
    if (m <= 0 || n <= 0) return 1;
    if (!can_write_on_device(m, n, b)) return 0;
    if (!unit) {
        char *flag = open_objections();
        if (flag) object_unless_plain_diagonal(real, m, t, flag);
        if (!flag || !closes_without_objection(flag)) return 0;
    }
    solve_triangle(real, m, n, t, b, unit);
    return done_on_device();
}

RARE static int device_substitute(const precision *real, long m, lw_matrix t, lw_matrix d, lw_matrix x, lw_matrix y) {
    if (m <= 0) return 1;
    if (!can_write_on_device(m, 1, x) || !can_write_on_device(m, 1, y)) return 0;
    substitute_in_blocks(real, m, 1, 0, t, d, x, y);
    return done_on_device();
}

/* A banded product with a copy of b. */
RARE static int device_trmm(const precision *real, long m, long n, lw_matrix t, lw_matrix b, int unit) {
    KEEP_ERRNO;
    if (m <= 0 || n <= 0) return 1;
    char *flag = can_write_on_device(m, n, b) ? open_objections() : NULL;
    if (flag) object_unless_finite(real, m, n, b, flag);
    char *memory = flag && closes_without_objection(flag) ? borrow_device_memory(m * n * real->size) : NULL;
    if (!memory) return 0;
    lw_matrix old = compact(memory, m, n, b);
    copy_band(real, m, n, ANY_DIAGONAL, b, old);
    if (!unit) clear_matrix(real, m, n, b);
    lw_bands triangle = {ANY_DIAGONAL, unit ? STRICTLY_LOWER_DIAGONALS : LOWER_DIAGONALS, ANY_DIAGONAL};
    device_gemm(real, m, n, m, (coefficient){.real = 1}, t, old, b, &triangle); /* which has nothing left to refuse */
    return_device_memory(memory);
    return 1;
}
