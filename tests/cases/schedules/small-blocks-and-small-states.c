// expect: parallel
// hot: transform biquads
// unwanted: transform strips
// steps: biquads cut into strips
// Blocks of 8 by 8 keep their own loops, and filters that pass on a small state run side by side.
#include "../case.h"

void transform(int blocks, const double *basis, const double *in, double *out) {
    for (int b = 0; b < blocks; b++) {
        double half[64];
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++) {
                double sum = 0;
                for (int k = 0; k < 8; k++) sum += basis[8 * i + k] * in[800 * k + 8 * b + j];
                half[8 * i + j] = sum;
            }
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++) {
                double sum = 0;
                for (int k = 0; k < 8; k++) sum += half[8 * i + k] * basis[8 * j + k];
                out[800 * i + 8 * b + j] = sum;
            }
    }
}

void biquads(int length, int channels, const double *in, double *out) {
    for (int c = 0; c < channels; c++) {
        double next[2] = {0, 0};
        for (int t = 0; t < length; t++) {
            double state[2];
            for (int i = 0; i < 2; i++) state[i] = next[i];
            out[t * channels + c] = 0.2 * in[t * channels + c] + state[0];
            next[0] = 0.3 * in[t * channels + c] + 0.5 * out[t * channels + c] + state[1];
            next[1] = 0.1 * in[t * channels + c] - 0.25 * out[t * channels + c];
        }
    }
}

int main(void) {
    double *in = doubles(6400), *out = doubles(6400);
    transform(100, doubles(64), in, out);
    show("transform", out, 6400);
    biquads(64, 100, in, out);
    show("biquads", out, 6400);
    return 0;
}
