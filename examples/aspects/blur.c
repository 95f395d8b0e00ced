/* Blurs a picture with windows of several radii, and prints how bright it is afterwards. */
#include <stdio.h>
#include <stdlib.h>

static int clamp(int at, int size) {
    return at < 0 ? 0 : at >= size ? size - 1 : at;
}

static double window(const double *row, int size, int x, int radius) {
    double sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += row[clamp(x + k, size)];
    return sum / (2 * radius + 1);
}

void blur(double *to, const double *from, int size, int radius) {
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            to[y * size + x] = window(from + y * size, size, x, radius);
}

static double brightness(const double *picture, int size) {
    double total = 0;
    for (int i = 0; i < size * size; i++)
        total += picture[i];
    return total / (size * size);
}

int main(int count, char **words) {
    int size = count > 1 ? atoi(words[1]) : 100;
    double *picture = malloc(size * size * sizeof *picture), *blurred = malloc(size * size * sizeof *blurred);
    for (int i = 0; i < size * size; i++)
        picture[i] = i % 17 / 16.0;
    for (int radius = 1; radius <= 3; radius++) {
        blur(blurred, picture, size, radius);
        printf("radius %d: %.6f\n", radius, brightness(blurred, size));
    }
    free(picture);
    free(blurred);
    return 0;
}
