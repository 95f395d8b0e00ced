/* Fixed-point numbers: integers of `type` that count units of 2 to the power of -`bits`.
 *
 * Conversions and products round to the nearest, and quotients towards zero. Conversions and quotients stop at the ends
 * of the range. Sums and products must stay within it. Constants stay constant expressions.
 */
#ifndef LOOPWRIGHT_FIXED_H
#define LOOPWRIGHT_FIXED_H

__extension__ typedef __int128 lw_fixed_wide;

#define LW_FIXED_ONE(bits) (1LL << (bits))
#define LW_FIXED_MOST(type) ((long long)(~0ULL >> (65 - 8 * sizeof(type))))
#define LW_FROM_FIXED(x, bits) ((double)(x) / LW_FIXED_ONE(bits))
#define LW_TO_FIXED(type, x, bits)                                                                                     \
    ((type)(__builtin_constant_p(x) ? (long long)((double)(x) * LW_FIXED_ONE(bits) + ((x) < 0 ? -0.5 : 0.5))          \
                                    : lw_to_fixed((double)(x) * LW_FIXED_ONE(bits), LW_FIXED_MOST(type))))
#define LW_FIXED_MUL(type, a, b, bits) ((type)(((lw_fixed_wide)(a) * (b) + LW_FIXED_ONE(bits) / 2) >> (bits)))
#define LW_FIXED_DIV(type, a, b, bits) ((type)lw_fixed_quotient((lw_fixed_wide)(a) * LW_FIXED_ONE(bits), b, LW_FIXED_MOST(type)))

static __inline__ long long lw_to_fixed(double lw_units, long long lw_most) {
    if (lw_units >= (double)lw_most || lw_units <= (double)-lw_most) return lw_units < 0 ? -lw_most : lw_most;
    return lw_units == lw_units ? (long long)(lw_units + (lw_units < 0 ? -0.5 : 0.5)) : 0;
}

static __inline__ long long lw_fixed_quotient(lw_fixed_wide lw_scaled, long long lw_divisor, long long lw_most) {
    lw_fixed_wide lw_exact = lw_divisor ? lw_scaled / lw_divisor : ((lw_scaled > 0) - (lw_scaled < 0)) * lw_most;
    return lw_exact > lw_most ? lw_most : lw_exact < -lw_most ? -lw_most : (long long)lw_exact;
}

#endif
