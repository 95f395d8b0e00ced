// expect: parallel
// hot: weigh
// Each instantiation has a table of its own.
#include "../case.h"

template <class T, int Scale> T weight(int code) {
    static constexpr T table[4] = {1, Scale, 2 * Scale, T(0.5)};
    return table[code & 3];
}

template <class T> void weigh(int n, const int *codes, double *out) {
    for (int i = 0; i < n; i++) out[i] = weight<T, 3>(codes[i]) + weight<T, -5>(codes[i] + 1);
}

int main() {
    int *codes = integers(5000, 100);
    double *out = doubles(5000);
    weigh<float>(5000, codes, out);
    show("float", out, 5000);
    weigh<short>(5000, codes, out);
    show("short", out, 5000);
}
