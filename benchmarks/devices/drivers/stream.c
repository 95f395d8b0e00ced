/* stream SCALE pinned|malloc CALLS. Exits with 1 unless every pixel is as the definition says. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "filters.c"
#include "video.h"

enum { H = 1080, W = 1920, SMALL_H = H / 9 * 4, SMALL_W = W / 8 * 3, PLANE = H * W, SMALL = SMALL_H * SMALL_W };

static int is_downscaled(const uint8_t *plane, const uint8_t *small) {
    static uint8_t narrow[H][SMALL_W];
    uint8_t pixels[14], result[4];
    int differs = 0;
    for (int y = 0; y < H; y++)
        for (int x = 0; x < W / 8; x++) {
            for (int i = 0; i < 11; i++) pixels[i] = plane[y * W + (8 * x + i) % W];
            eleven_to_three(pixels, &narrow[y][3 * x]);
        }
    for (int y = 0; y < H / 9; y++)
        for (int x = 0; x < SMALL_W; x++) {
            for (int i = 0; i < 14; i++) pixels[i] = narrow[(9 * y + i) % H][x];
            fourteen_to_four(pixels, result);
            for (int i = 0; i < 4; i++) differs |= small[(4 * y + i) * SMALL_W + x] != result[i];
        }
    return !differs;
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    bench_setup(argc, argv);
    long frames = bench_size(150, 1), planes = 3 * frames;
    void *(*allocate)(size_t) = strcmp(argv[2], "pinned") ? malloc : video_allocate;
    uint8_t *in = allocate(planes * PLANE), *out = allocate(planes * SMALL);
    if (!in || !out) return fputs("too little memory\n", stderr), 1;
    const uint8_t *noise = bench_bytes(PLANE + planes, 0, 256);
    for (long n = 0; n < planes; n++) memcpy(in + n * PLANE, noise + n, PLANE);
    printf("planes %ld\nplane_bytes %d\n", planes, PLANE);
    for (int call = atoi(argv[3]); call--;) {
        memset(out, 0, planes * SMALL);
        while (bench_timing(1))
            if (video(frames, H, W, in, in + frames * PLANE, in + 2 * frames * PLANE, out, out + frames * SMALL,
                      out + 2 * frames * SMALL))
                return fputs("the model refuses its sizes\n", stderr), 1;
    }
    for (long n = 0; n < planes; n++)
        if (!is_downscaled(in + n * PLANE, out + n * SMALL)) return fprintf(stderr, "plane %ld is wrong\n", n), 1;
}
