// expect: histogram
// hot: wide narrow
// refused: rows of counts overlap
// Rows of 256 bins need no look at the bytes. Shorter rows do, and the bytes may then reach into the next row.
#include "../case.h"

void wide(int rows, int n, const unsigned char *in, int *counts) {
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < n; i++) counts[256 * r + in[r * n + i]]++;
}

void narrow(int rows, int n, int bins, const unsigned char *in, int *counts) {
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < n; i++) counts[bins * r + in[r * n + i]]++;
}

int main(void) {
    unsigned char *in = malloc(40 * 300);
    int *counts = integers(40 * 256, 1);
    for (volatile int i = 0; i < 40 * 300; i++) in[i] = drawn() * 20;
    wide(40, 300, in, counts);
    narrow(40, 300, 20, in, counts);
    narrow(40, 300, 16, in, counts);
    show_integers("counts", counts, 40 * 256);
    return 0;
}
