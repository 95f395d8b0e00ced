// expect: parallel
// hot: spread
// Each record holds two parts of one width, and each part is cut into groups.
#include "../case.h"

void spread(int records, int width, int groups, int size, const double *x, double *both) {
    for (int r = 0; r < records; r++)
        for (int g = 0; g < groups; g++)
            for (int i = 0; i < size; i++) {
                both[r * 2 * width + g * size + i] += x[r] * i;
                both[r * 2 * width + width + g * size + i] -= x[r] * g;
            }
}

int main(void) {
    int records = 400, groups = 5, size = 48, width = groups * size;
    double *x = doubles(records), *both = doubles(records * 2 * width);
    spread(records, width, groups, size, x, both);
    show("apart", both, records * 2 * width);
    spread(records, width - 7, groups, size, x, both);
    show("overlapping", both, records * 2 * width);
    return 0;
}
