// expect: parallel
// hot: edges shade inside
// Static tables of constants that the loop cannot name: of two dimensions, partly filled, and at their types' limits.
#include "../case.h"

static int gradient(const int *p, int width) {
    static const signed char weights[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-128}};
    int sum = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) sum += weights[i][j] * p[i * width + j];
    return sum;
}

void edges(int height, int width, const int *in, int *out) {
    for (int y = 0; y < height - 2; y++)
        for (int x = 0; x < width - 2; x++) out[y * width + x] = gradient(in + y * width + x, width);
}

static double level(int code) {
    static const float curve[200] = {0.1, -0.0, 1, 1e-30f, [150] = 1.0 / 3, 7};
    static const unsigned limits[] = {-1, 'a'};
    return curve[code] + limits[code & 1] % 1000;
}

void shade(int n, const int *codes, double *out) {
    for (int i = 0; i < n; i++) out[i] = level(codes[i]);
}

void inside(int n, const int *codes, double *out) {
    for (int i = 0; i < n; i++) {
        static const double steps[4] = {0.1, 2, -3e10};
        out[i] += steps[codes[i] & 3];
    }
}

int main(void) {
    int *in = integers(60 * 70, 200), *out = integers(60 * 70, 1);
    double *levels = doubles(60 * 70);
    edges(60, 70, in, out);
    show_integers("edges", out, 60 * 70);
    shade(60 * 70, in, levels);
    show("shade", levels, 60 * 70);
    inside(60 * 70, in, levels);
    show("inside", levels, 60 * 70);
    return 0;
}
