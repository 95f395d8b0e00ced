/* What only a device does differently: factorisations of several panels and groups, and its precision. */
#include "operands.h"

/* Each sum has one term, which needs every bit of its operand. */
CASE(no_bits_are_lost) {
    long n = 256;
    real last_bit = sizeof(real) == sizeof(float) ? 0x1p-23 : 0x1p-52;
    operand a = make_operand(n, n, 0), b = make_operand(n, n, 0), c = make_operand(n, n, 0);
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) set(&a, i, j, 1 + pick(1000) * last_bit), set(&b, i, j, i == j), set(&c, i, j, 0);
    EXPECT(LW(gemm)(n, n, n, 1, a.view, b.view, c.view, NULL));
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) EXPECT(AT(c.view, i, j) == AT(a.twin, i, j));
}

/* The factors of a matrix with no pattern must multiply to give it back. Checking a vector's image is enough. */
CASE(factors_of_several_panels) {
    enum { N = 601 };
    for (int kind = 0; kind < 3; kind++) {
        int cholesky = kind == 0, pivoted = kind == 2;
        long pivots[N];
        double v[N], image[N] = {0}, half[N] = {0};
        operand a = make_operand(N, N, kind & 1);
        for (long i = 0; i < N; i++) {
            v[i] = 1 + pick(9);
            for (long j = 0; j < N; j++) set(&a, i, j, (pick(2001) - 1000) / 1000.0 + (i == j && !pivoted ? 60 : 0));
        }
        for (long i = 0; cholesky && i < N; i++)
            for (long j = 0; j < i; j++) set(&a, j, i, AT(a.view, i, j));
        EXPECT(cholesky ? LW(potrf)(N, a.view) : pivoted ? LW(getrf_pivoted)(N, a.view, pivots) : LW(getrf)(N, a.view));
        for (long i = 0; i < N; i++)
            for (long j = 0; j < N; j++) {
                image[i] += AT(a.twin, i, j) * v[j];
                if (j >= i) half[i] += (cholesky ? AT(a.view, j, i) : AT(a.view, i, j)) * v[j];
                if (j < i && pivoted) EXPECT(fabs(AT(a.view, i, j)) <= 1);
            }
        for (long i = 0; i < N; i++) {
            double found = (cholesky ? AT(a.view, i, i) : 1) * half[i], expected = image[pivoted ? pivots[i] : i];
            if (pivoted) image[pivots[i]] = image[i];
            for (long p = 0; p < i; p++) found += AT(a.view, i, p) * half[p];
            EXPECT(fabs(found - expected) < (sizeof(real) == sizeof(float) ? 1e-2 : 1e-10));
        }
        free(a.memory);
    }
}

CASE(ties_between_groups_go_to_the_first_row) {
    enum { N = 530 };
    long pivots[N];
    operand a = make_operand(N, N, 0);
    for (long i = 0; i < N; i++) set(&a, i, i, 4 * N);
    set(&a, 270, 0, -9999), set(&a, 300, 0, 9999), set(&a, 520, 0, 9999);
    EXPECT(LW(getrf_pivoted)(N, a.view, pivots) && pivots[0] == 270);
}

CASE(hopeless_products_are_refused) {
    operand a = make_operand(40, 40, 0), c = make_operand(40, 40, 0);
    for (int i = 0; i < 3; i++)
        EXPECT(!LW(gemm)(40, 40, 40, (real[]){0, INFINITY, NAN}[i], a.view, a.view, c.view, NULL));
    lw_matrix folded = {c.view.at, 39, 1, NULL};
    EXPECT(!LW(gemm)(40, 40, 40, 1, a.view, a.view, folded, NULL) && !LW(trsm)(40, 40, a.view, folded, 1));
    EXPECT(!LW(getrf)(40, folded) && LW(gemm)(40, 40, 0, 1, a.view, a.view, c.view, NULL) && matches_twin(&c, 0));
}
