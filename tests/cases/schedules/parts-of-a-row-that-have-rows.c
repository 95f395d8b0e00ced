// expect: parallel
// hot: spread spread_by_pitch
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

void spread_by_pitch(int records, int pitch, int width, int groups, int size, const double *x, double *both) {
    for (int r = 0; r < records; r++)
        for (int g = 0; g < groups; g++)
            for (int i = 0; i < size; i++) {
                both[r * pitch + g * size + i] += x[r * width + i];
                both[r * pitch + width + g * size + i] -= x[r * width + g];
            }
}

int main(void) {
    int records = 400, groups = 5, size = 48, width = groups * size;
    double *x = doubles(records * width), *both = doubles(records * 2 * width);
    spread(records, width, groups, size, x, both);
    spread_by_pitch(records, 2 * width, width, groups, size, x, both);
    show("apart", both, records * 2 * width);
    spread(records, width - 7, groups, size, x, both);
    spread_by_pitch(records, 2 * width - 1, width, groups, size, x, both);
    show("overlapping", both, records * 2 * width);
    return 0;
}
