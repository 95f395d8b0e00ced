/* c += alpha a b, where j - i, p - i and p - j lie in their bands, each as tight as the others imply.
 *
 * A group is 16 x 16 threads, each with a block of c in its registers. It takes a slab of both operands at a time into
 * its own memory, padded with zeros, and fetches the next while it multiplies. Along axis 1, groups share long sums:
 * each takes one `slice` of p, and has its own layer of c.
 */

#ifdef __CUDACC__
#define NEAR
#define INLINED LW_FUNCTION
#else
#define NEAR __local
#define INLINED LW_FUNCTION __attribute__((always_inline))
#endif

#ifndef BUFFERS
#define BUFFERS 1
#define WIDE_ROWS 8
#define WIDE_COLUMNS 8
#define WIDE_DEPTH 8
#endif

#define RUN (16 / (int)sizeof(REAL)) /* the elements that one instruction loads */
#define PITCH(block) (16 * (block) + RUN) /* of a slab: the padding spreads a column over all banks */
#define PLACE(thread, e) ((e) / RUN * 16 * RUN + (thread) * RUN + (e) % RUN) /* in the tile, of a thread's element */
#define EACH(e, count) UNROLLED(e, 8) if (e < (count)) /* the count is a constant only once this is inlined */

/* Which elements of a slab a thread fetches: a line is a row of a or a column of b. */
typedef struct { int line, depth, line_step, depth_step; } NAMED(share);

/* Neighbouring threads take neighbours in memory. */
INLINED NAMED(share) NAMED(share_of)(int lines, int depth, long line_step, long depth_step)
{
    int thread = lw_member(0);
    NAMED(share) along_lines = {thread % lines, thread / lines, 0, LW_GROUP / lines};
    NAMED(share) along_depth = {thread / depth, thread % depth, LW_GROUP / depth, 0};
    if (lw_max(line_step, -line_step) <= lw_max(depth_step, -depth_step)) return along_lines;
    return along_depth;
}

#define LINE_OF(share, e) (share.line + (e) * share.line_step)
#define DEPTH_OF(share, e) (share.depth + (e) * share.depth_step)

#define PRODUCT_PARAMETERS(MATRIX) \
    long m, long n, long k, REAL alpha, MATRIX(a), MATRIX(b), MATRIX(c), BAND(ji), BAND(pi), BAND(pj), long slice, \
        long layer_step
#define OPENED(a) LW_GLOBAL REAL *a, long a##_down, long a##_across

INLINED void NAMED(multiply)(int rows, int columns, int depth, NEAR REAL *slabs, PRODUCT_PARAMETERS(OPENED))
{
    int tiles_across = ((int)n - 1) / (16 * columns) + 1, thread = lw_member(0);
    int top = (int)lw_group(0) / tiles_across * 16 * rows, bottom = (int)lw_min(top + 16 * rows, m) - 1;
    int left = (int)lw_group(0) % tiles_across * 16 * columns, right = (int)lw_min(left + 16 * columns, n) - 1;
    int first = (int)lw_max(lw_group(1) * slice, lw_max(top + pi_low, left + pj_low));
    int last = (int)lw_min(lw_min(k, (lw_group(1) + 1) * slice) - 1, lw_min(bottom + pi_high, right + pj_high));
    if (first > last || left - bottom > ji_high || right - top < ji_low) return;
    c += lw_group(1) * layer_step;

    /* Every four threads form a square, which halves what they ask of the group's memory. */
    int x = (thread >> 1 & 7) | (thread >> 2 & 8), y = (thread & 1) | (thread >> 3 & 2) | (thread >> 4 & 12);
#define OWN(r, s) i = top + PLACE(y, r), j = left + PLACE(x, s)
#define IS_WRITTEN (i <= bottom && j <= right && IN_BAND(ji, j - i))
    REAL sums[8][8], next_a[8], next_b[8];
    EACH(r, rows) EACH(s, columns) {
        int OWN(r, s);
        sums[r][s] = IS_WRITTEN ? AT(c, i, j) : 0;
    }

    NAMED(share) of_a = NAMED(share_of)(16 * rows, depth, a_down, a_across);
    NAMED(share) of_b = NAMED(share_of)(16 * columns, depth, b_across, b_down);
    LW_GLOBAL REAL *from_a = &AT(a, top + of_a.line, first + of_a.depth);
    LW_GLOBAL REAL *from_b = &AT(b, first + of_b.depth, left + of_b.line);
    long a_step = of_a.line_step * a_down + of_a.depth_step * a_across;
    long b_step = of_b.line_step * b_across + of_b.depth_step * b_down;
    int turn = 0;
    for (int start = first;; start += depth, from_a += depth * a_across, from_b += depth * b_down) {
        EACH(e, rows * depth / 16) {
            int i = top + LINE_OF(of_a, e), p = start + DEPTH_OF(of_a, e);
            next_a[e] = i <= bottom && p <= last && IN_BAND(pi, p - i) ? from_a[e * a_step] : 0;
        }
        EACH(e, columns * depth / 16) {
            int j = left + LINE_OF(of_b, e), p = start + DEPTH_OF(of_b, e);
            next_b[e] = j <= right && p <= last && IN_BAND(pj, p - j) ? from_b[e * b_step] : 0;
        }
        NEAR REAL *slab_a = slabs + turn * depth * (PITCH(rows) + PITCH(columns)), *slab_b = slab_a + depth * PITCH(rows);
        if (start > first)
            UNROLLED(p, 16) if (p < depth) {
                REAL column[8], row[8];
                EACH(r, rows) column[r] = slab_a[p * PITCH(rows) + PLACE(y, r)];
                EACH(s, columns) row[s] = slab_b[p * PITCH(columns) + PLACE(x, s)];
                EACH(r, rows) EACH(s, columns) sums[r][s] = fma(column[r], row[s], sums[r][s]);
            }
        if (start > last) break;
#if BUFFERS == 1
        lw_wait_for_group();
#else
        turn ^= 1;
        slab_a = slabs + turn * depth * (PITCH(rows) + PITCH(columns)), slab_b = slab_a + depth * PITCH(rows);
#endif
        EACH(e, rows * depth / 16) slab_a[DEPTH_OF(of_a, e) * PITCH(rows) + LINE_OF(of_a, e)] = alpha * next_a[e];
        EACH(e, columns * depth / 16) slab_b[DEPTH_OF(of_b, e) * PITCH(columns) + LINE_OF(of_b, e)] = next_b[e];
        lw_wait_for_group();
    }

    /* Otherwise the compiler keeps the address of every sum through the loop, and runs out of registers. */
    volatile int forgotten[] = {x, y};
    x = forgotten[0], y = forgotten[1];

    /* Infinity times a padding zero must not count, so in a tile with padding each NaN is worked out again. */
    int is_padded = first - bottom < pi_low || last - top > pi_high || first - right < pj_low || last - left > pj_high;
    unsigned long doubts = 0;
    EACH(r, rows) EACH(s, columns) {
        int OWN(r, s);
        if (IS_WRITTEN) {
            if (is_padded && sums[r][s] != sums[r][s]) doubts |= 1UL << (8 * r + s);
            else AT(c, i, j) = sums[r][s];
        }
    }
    for (int e = 0; doubts; e++, doubts >>= 1) {
        if (!(doubts & 1)) continue;
        int OWN(e / 8, e % 8);
        REAL sum = AT(c, i, j);
        long end = lw_min(last, lw_min(i + pi_high, j + pj_high));
#pragma unroll 1
        for (long p = lw_max(first, lw_max(i + pi_low, j + pj_low)); p <= end; p++)
            sum = fma(alpha * AT(a, i, p), AT(b, p, j), sum);
        AT(c, i, j) = sum;
    }
}

#define PRODUCT(name, rows, columns, depth) \
    KERNEL(name)(PRODUCT_PARAMETERS(MATRIX)) \
    { \
        LW_SHARED REAL slabs[BUFFERS * depth * (PITCH(rows) + PITCH(columns))] __attribute__((aligned(16))); \
        LW_OPEN(REAL, a); \
        LW_OPEN(REAL, b); \
        LW_OPEN(REAL, c); \
        NAMED(multiply)(rows, columns, depth, slabs, m, n, k, alpha, a, a_down, a_across, b, b_down, b_across, c, \
                        c_down, c_across, ji_low, ji_high, pi_low, pi_high, pj_low, pj_high, slice, layer_step); \
    }

PRODUCT(wide_product, WIDE_ROWS, WIDE_COLUMNS, WIDE_DEPTH)
PRODUCT(narrow_product, 4, 4, 16)
