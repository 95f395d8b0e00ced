#ifndef LW_HOLDS /* Loopwright: tests that let transformed loops run. A span is (pointer, type, first, end). */
#define LW_HOLDS(test) (test)
#define LW_BYTE(pointer, type, n) ((long double)(unsigned long)(pointer) + (long double)(n) * sizeof(type))
#define LW_FIRST(pointer, type, first, end) LW_BYTE(pointer, type, first)
#define LW_END(pointer, type, first, end) LW_BYTE(pointer, type, end)
#define LW_APART(one, other) (LW_END one <= LW_FIRST other || LW_END other <= LW_FIRST one)
#define LW_FIELD(object, offset, type) (*(type const *)((const char *)(object) + (offset)))
#define LW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LW_FLOOR(a, b) ((a) / (b) - ((a) % (b) < 0))
#endif
