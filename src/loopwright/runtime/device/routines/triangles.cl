/* Forward substitution, a block of SIDE rows in each launch. */

#define STRIP (LW_GROUP / SIDE) /* the columns that a group takes */

/* Takes the block before row `at`, which is solved, from all rows after it. Then solves the block at that row:
 * y = x / d, or y = x if `unit`. */
KERNEL(solve)(long m, long n, long at, long unit, MATRIX(t), MATRIX(d), VIEW(x), VIEW(y))
{
    LW_SHARED REAL before[SIDE][SIDE + 1], corner[SIDE][SIDE + 1], earlier[SIDE][STRIP], solved[SIDE][STRIP];
    LW_OPEN(REAL, t);
    LW_OPEN(REAL, d);
    LW_OPEN(REAL, x);
    LW_OPEN(REAL, y);
    int strips = ((int)n - 1) / STRIP + 1, r = lw_member(0) / STRIP, s = lw_member(0) % STRIP;
    int top = (int)at + (int)lw_group(0) / strips * SIDE, i = top + r, j = (int)lw_group(0) % strips * STRIP + s;
    int exists = i < m && j < n, steps = top == at ? (int)lw_min(SIDE, m - at) : 0;

    REAL rest = exists ? AT(x, i, j) : 0, divisor = exists && steps && !unit ? AT(d, i, 0) : 1;
    earlier[r][s] = at && j < n ? AT(y, at - SIDE + r, j) : 0;
    UNROLLED(e, SIDE / STRIP) {
        int p = e * STRIP + s;
        before[r][p] = at && i < m ? AT(t, i, at - SIDE + p) : 0;
        corner[r][p] = r < steps && p < r ? AT(t, i, at + p) : 0;
    }
    lw_wait_for_group();
    for (int p = 0; p < SIDE; p++) rest -= before[r][p] * earlier[p][s];
    for (int p = 0; p < steps; p++) {
        if (r == p && exists) solved[p][s] = unit ? rest : rest / divisor;
        lw_wait_for_group();
        if (r > p && exists) rest -= corner[r][p] * solved[p][s];
    }
    if (exists) AT(x, i, j) = rest;
    if (exists && steps) AT(y, i, j) = solved[r][s];
}
