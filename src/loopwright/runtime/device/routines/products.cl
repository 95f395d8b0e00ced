/* c += alpha a b, where j - i, p - i and p - j lie in their bands, each as tight as the others imply.
 *
 * A group has a tile of c, and each of its 16 x 16 threads has a block of that in its registers. It takes a slab of both
 * operands at a time into its own memory, padded with zeros, and fetches the next while it multiplies. Along axis 1,
 * groups share long sums: each takes one `slice` of p, and has its own layer of c.
 */

#define BLOCK 4 /* blocks of 8 x 8 gain little on a large matrix, lose on others, and are slow to compile */
#define TILE (16 * BLOCK)
#define DEPTH 16 /* of a slab */
#define FETCHED (TILE * DEPTH / LW_GROUP)
#define RUN (16 / (int)sizeof(REAL)) /* the elements that one instruction loads */
#define PLACE(thread, e) ((e) / RUN * 16 * RUN + (thread) * RUN + (e) % RUN) /* in the tile, of a thread's element */

/* Which elements of a slab a thread fetches: a line is a row of a or a column of b. */
typedef struct { int line, depth, line_step, depth_step; } NAMED(share);
#define LINE_OF(share, e) (share.line + (e) * share.line_step)
#define DEPTH_OF(share, e) (share.depth + (e) * share.depth_step)

/* Neighbouring threads take neighbours in memory. */
LW_FUNCTION NAMED(share) NAMED(share_of)(int thread, long line_step, long depth_step)
{
    NAMED(share) along_lines = {thread % TILE, thread / TILE, 0, LW_GROUP / TILE};
    NAMED(share) along_depth = {thread / DEPTH, thread % DEPTH, LW_GROUP / DEPTH, 0};
    if (lw_max(line_step, -line_step) <= lw_max(depth_step, -depth_step)) return along_lines;
    return along_depth;
}

KERNEL(product)(long m, long n, long k, REAL alpha, MATRIX(a), MATRIX(b), MATRIX(c), BAND(ji), BAND(pi), BAND(pj),
                long slice, long layer_step)
{
    /* The extra run spreads a line over all banks. */
    LW_SHARED REAL slab_a[DEPTH][TILE + RUN] __attribute__((aligned(16)));
    LW_SHARED REAL slab_b[DEPTH][TILE + RUN] __attribute__((aligned(16)));
    LW_OPEN(REAL, a);
    LW_OPEN(REAL, b);
    LW_OPEN(REAL, c);
    int tiles_across = ((int)n - 1) / TILE + 1, thread = lw_member(0);
    int top = (int)lw_group(0) / tiles_across * TILE, bottom = (int)lw_min(top + TILE, m) - 1;
    int left = (int)lw_group(0) % tiles_across * TILE, right = (int)lw_min(left + TILE, n) - 1;
    int first = (int)lw_max(lw_group(1) * slice, lw_max(top + pi_low, left + pj_low));
    int last = (int)lw_min(lw_min(k, (lw_group(1) + 1) * slice) - 1, lw_min(bottom + pi_high, right + pj_high));
    if (first > last || left - bottom > ji_high || right - top < ji_low) return;
    int is_ragged = first - bottom < pi_low || last - top > pi_high || first - right < pj_low || last - left > pj_high;
    c += lw_group(1) * layer_step;

    /* Every four threads form a square, which halves what they ask of the group's memory. */
    int x = (thread >> 1 & 7) | (thread >> 2 & 8), y = (thread & 1) | (thread >> 3 & 2) | (thread >> 4 & 12);
#define IS_WRITTEN(i, j) (i <= bottom && j <= right && IN_BAND(ji, j - i))
    REAL sums[BLOCK][BLOCK], next_a[FETCHED], next_b[FETCHED];
    UNROLLED(r, BLOCK) UNROLLED(s, BLOCK) {
        int i = top + PLACE(y, r), j = left + PLACE(x, s);
        sums[r][s] = IS_WRITTEN(i, j) ? AT(c, i, j) : 0;
    }

    NAMED(share) of_a = NAMED(share_of)(thread, a_down, a_across), of_b = NAMED(share_of)(thread, b_across, b_down);
    LW_GLOBAL REAL *from_a = &AT(a, top + of_a.line, first + of_a.depth);
    LW_GLOBAL REAL *from_b = &AT(b, first + of_b.depth, left + of_b.line);
    long a_step = of_a.line_step * a_down + of_a.depth_step * a_across;
    long b_step = of_b.line_step * b_across + of_b.depth_step * b_down;
    for (int start = first;; start += DEPTH, from_a += DEPTH * a_across, from_b += DEPTH * b_down) {
        UNROLLED(e, FETCHED) {
            int i = top + LINE_OF(of_a, e), p = start + DEPTH_OF(of_a, e);
            int j = left + LINE_OF(of_b, e), q = start + DEPTH_OF(of_b, e);
            next_a[e] = i <= bottom && p <= last && IN_BAND(pi, p - i) ? from_a[e * a_step] : 0;
            next_b[e] = j <= right && q <= last && IN_BAND(pj, q - j) ? from_b[e * b_step] : 0;
        }
        if (start > first)
            UNROLLED(p, DEPTH) UNROLLED(r, BLOCK) UNROLLED(s, BLOCK)
                sums[r][s] += slab_a[p][PLACE(y, r)] * slab_b[p][PLACE(x, s)];
        if (start > last) break;
        lw_wait_for_group();
        UNROLLED(e, FETCHED) {
            slab_a[DEPTH_OF(of_a, e)][LINE_OF(of_a, e)] = alpha * next_a[e];
            slab_b[DEPTH_OF(of_b, e)][LINE_OF(of_b, e)] = next_b[e];
        }
        lw_wait_for_group();
    }

    /* Otherwise the compiler keeps the address of every sum through the loop, and fewer groups fit on the device. */
    volatile int forgotten[] = {x, y};
    x = forgotten[0], y = forgotten[1];

    /* Infinity times a padding zero must not count, so in a ragged tile each NaN is worked out again. */
    int doubts = 0;
    UNROLLED(r, BLOCK) UNROLLED(s, BLOCK) {
        int i = top + PLACE(y, r), j = left + PLACE(x, s), is_doubtful = is_ragged && sums[r][s] != sums[r][s];
        if (IS_WRITTEN(i, j) && is_doubtful) doubts |= 1 << (BLOCK * r + s);
        if (IS_WRITTEN(i, j) && !is_doubtful) AT(c, i, j) = sums[r][s];
    }
    for (int e = 0; doubts; e++, doubts >>= 1) {
        if (!(doubts & 1)) continue;
        int i = top + PLACE(y, e / BLOCK), j = left + PLACE(x, e % BLOCK);
        REAL sum = AT(c, i, j);
        long end = lw_min(last, lw_min(i + pi_high, j + pj_high));
#pragma unroll 1
        for (long p = lw_max(first, lw_max(i + pi_low, j + pj_low)); p <= end; p++)
            sum += alpha * AT(a, i, p) * AT(b, p, j);
        AT(c, i, j) = sum;
    }
}
