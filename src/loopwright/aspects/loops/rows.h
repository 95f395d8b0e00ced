#ifndef LW_ROWS /* Loopwright: tests on `count` rows, whose pointers are every `step`th in a table from `entry` on. */
#define LW_ROWS(table, entry, step, count, type, first, end) \
    (char *const *)(table) + (entry), step, count, (long)sizeof(type) * (first), (long)sizeof(type) * (end)
#define LW_ROWS_AVOID(rows, span) lw_rows_avoid(LW_ROWS rows, LW_FIRST span, LW_END span)
#define LW_ROWS_APART(one, other) lw_rows_apart(LW_ROWS one, LW_ROWS other, 0)
#define LW_ROWS_DISTINCT(rows) lw_rows_apart(LW_ROWS rows, LW_ROWS rows, 1)
static __inline__ int lw_rows_avoid(char *const *lw_rows, long lw_step, long lw_count, long lw_first, long lw_end,
                                    long double lw_low, long double lw_high)
{
    for (; lw_count > 0; lw_count--, lw_rows += lw_step)
        if (LW_BYTE(*lw_rows, char, lw_first) < lw_high && lw_low < LW_BYTE(*lw_rows, char, lw_end))
            return 0;
    return 1;
}
/* Where the addresses of b's rows rise, each row of a is looked up. Otherwise it is compared with them all. */
static __inline__ int lw_rows_apart(char *const *lw_a, long lw_a_step, long lw_a_count, long lw_a_first, long lw_a_end,
                                    char *const *lw_b, long lw_b_step, long lw_b_count, long lw_b_first, long lw_b_end,
                                    int lw_are_one)
{
    long lw_m, lw_n, lw_rising = 1;
    for (lw_n = 1; lw_n < lw_b_count; lw_n++)
        lw_rising &= (long)lw_b[lw_b_step * (lw_n - 1)] < (long)lw_b[lw_b_step * lw_n];
    for (lw_m = 0; lw_m < lw_a_count; lw_m++) {
        long lw_low = (long)lw_a[lw_a_step * lw_m] + lw_a_first - lw_b_end;
        long lw_high = (long)lw_a[lw_a_step * lw_m] + lw_a_end - lw_b_first;
        long lw_beyond = lw_rising ? lw_b_count : 0;
        for (lw_n = 0; lw_n < lw_beyond;)
            if ((long)lw_b[lw_b_step * ((lw_n + lw_beyond) / 2)] <= lw_low)
                lw_n = (lw_n + lw_beyond) / 2 + 1;
            else
                lw_beyond = (lw_n + lw_beyond) / 2;
        for (; lw_n < lw_b_count && !(lw_rising && (long)lw_b[lw_b_step * lw_n] >= lw_high); lw_n++)
            if (lw_low < (long)lw_b[lw_b_step * lw_n] && (long)lw_b[lw_b_step * lw_n] < lw_high)
                if (!lw_are_one || lw_m != lw_n)
                    return 0;
    }
    return 1;
}
#endif
