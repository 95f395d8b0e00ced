/* The routines of device_routines.h. For now each leaves the work to generated code. */
#include "../../device.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#undef LW_DEVICE_ROUTINE
#define LW_DEVICE_ROUTINE(name, ...) PUBLIC int lw_device_##name(__VA_ARGS__) { return 0; } struct lw_site

LW_DEVICE_ROUTINES(d, double);
LW_DEVICE_ROUTINES(s, float);
LW_DEVICE_ROUTINE(zgemm, long m, long n, long k, double _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                  int conjugate_a, int conjugate_b);
LW_DEVICE_ROUTINE(cgemm, long m, long n, long k, float _Complex alpha, lw_matrix a, lw_matrix b, lw_matrix c,
                  int conjugate_a, int conjugate_b);
#pragma GCC diagnostic pop

static void load_device_libraries(void) {}
