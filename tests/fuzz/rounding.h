/* Only the original is built with this: Loopwright leaves maths calls alone in a file that uses <fenv.h>. */
#include <fenv.h>

#define FUZZ_ROUND(way) fesetround((way) == 'u' ? FE_UPWARD : (way) == 'd' ? FE_DOWNWARD : FE_TONEAREST)
