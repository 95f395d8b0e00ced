/* Three planes of 1920x1080 frames. The plain loops gather every pattern, as the definition does; with INTERIOR they pass
 * the rows' patterns in place unless those wrap around. */
#include <stdint.h>
#include <stdlib.h>

#include "bench.h"

int model(long frames, long h, long w, const uint8_t *red, const uint8_t *green, const uint8_t *blue, uint8_t *small_red,
          uint8_t *small_green, uint8_t *small_blue);

#ifdef IN_C
#include "downscaler/filters.c"

static void plane(long h, long w, const uint8_t *frame, uint8_t *narrow, uint8_t *small) {
    long columns = 3 * w / 8;
    uint8_t pixels[14], result[4];
    for (long y = 0; y < h; y++)
        for (long x = 0; x < w / 8; x++) {
            if (INTERIOR && 8 * x + 11 <= w) {
                eleven_to_three(frame + y * w + 8 * x, narrow + y * columns + 3 * x);
                continue;
            }
            for (long i = 0; i < 11; i++)
                pixels[i] = frame[y * w + (8 * x + i) % w];
            eleven_to_three(pixels, narrow + y * columns + 3 * x);
        }
    for (long y = 0; y < h / 9; y++)
        for (long x = 0; x < columns; x++) {
            for (long i = 0; i < 14; i++)
                pixels[i] = narrow[(9 * y + i) % h * columns + x];
            fourteen_to_four(pixels, result);
            for (long i = 0; i < 4; i++)
                small[(4 * y + i) * columns + x] = result[i];
        }
}

int model(long frames, long h, long w, const uint8_t *red, const uint8_t *green, const uint8_t *blue, uint8_t *small_red,
          uint8_t *small_green, uint8_t *small_blue) {
    uint8_t *narrow = malloc(h * w * 3 / 8);
    for (long t = 0; narrow && t < frames; t++) {
        plane(h, w, red + t * h * w, narrow, small_red + t * h * w / 6);
        plane(h, w, green + t * h * w, narrow, small_green + t * h * w / 6);
        plane(h, w, blue + t * h * w, narrow, small_blue + t * h * w / 6);
    }
    free(narrow);
    return !narrow;
}
#else
int main(int argc, char **argv) {
    bench_setup(argc, argv);
    long frames = bench_size(60, 1), h = bench_size(1080, 0), w = bench_size(1920, 0), size = frames * h * w;
    uint8_t *in = bench_bytes(3 * size, 0, 256), *out = bench_bytes(size / 2, 0, 1);
    for (int run = 0; run < 3; run++)
        while (bench_timing(1))
            if (model(frames, h, w, in, in + size, in + 2 * size, out, out + size / 6, out + size / 3))
                return 1;
    bench_answer_ints((const int *)out, size / 8);
}
#endif
