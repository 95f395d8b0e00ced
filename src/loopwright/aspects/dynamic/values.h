#ifndef LW_DYNAMIC_VALUES
#define LW_DYNAMIC_VALUES
/* LARA's values in C. These need no header, so the file's own includes keep their meaning. */
#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 lw_integer;
#else
__extension__ typedef long long lw_integer;
#endif
#define LW_HELPER static __inline__ __attribute__((unused))
LW_HELPER int lw_order(const char *a, const char *b) { return a && b ? __builtin_strcmp(a, b) : !b - !a; }
LW_HELPER int lw_is_true(double x) { return x < 0 || x > 0; }
LW_HELPER int lw_has_text(const char *text) { return text && *text; }
LW_HELPER const char *lw_or_null(const char *text) { return text ? text : "null"; }
LW_HELPER int lw_bits(double x) { return x > -9e18 && x < 9e18 ? (int)(unsigned)(lw_integer)x : 0; }
LW_HELPER double lw_least(double a, double b) { return a < b || __builtin_isnan(a) ? a : b; }
LW_HELPER double lw_most(double a, double b) { return a > b || __builtin_isnan(a) ? a : b; }
LW_HELPER double lw_truncated(double x) { return x > -9e15 && x < 9e15 ? (double)(long)x : x; }
LW_HELPER double lw_floor(double x) { return lw_truncated(x) - (lw_truncated(x) > x); }
LW_HELPER double lw_ceiling(double x) { return -lw_floor(-x); }
LW_HELPER double lw_real_remainder(double a, double b) { return a - b * lw_truncated(a / b); }
/* `room` holds 32 characters. A number gets the fewest digits that tell it from its neighbours. */
LW_HELPER const char *lw_real_text(char *room, double x) {
    int digits;
    double again;
    if (!__builtin_isfinite(x)) return x > 0 ? "Infinity" : x < 0 ? "-Infinity" : "NaN";
    for (digits = 15; digits <= 17; digits++) {
        __builtin_snprintf(room, 32, "%.*g", digits, x + 0);
        if (__builtin_sscanf(room, "%lf", &again) == 1 && !lw_is_true(again - x)) break;
    }
    return room;
}
LW_HELPER const char *lw_integer_text(char *room, lw_integer x) {
    lw_integer size = x < 0 ? -x : x;
    if (size > (lw_integer)-1ul) return lw_real_text(room, (double)x);
    __builtin_snprintf(room, 32, "%s%lu", x < 0 ? "-" : "", (unsigned long)size);
    return room;
}
#endif
