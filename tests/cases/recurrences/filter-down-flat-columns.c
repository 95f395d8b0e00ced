// expect: parallel
// hot: smooth
// A recursive filter down the columns of a flat array, written as a sum of products. Each row is parallel.
#include "../case.h"

void smooth(int rows, int columns, double decay, double *image)
{
    for (int i = 1; i < rows; i++)
        for (int j = 0; j < columns; j++)
            image[i * columns + j] += decay * image[(i - 1) * columns + j];
}

int main(void)
{
    for (volatile int n = 1; n < 400; n = 4 * n + 1) {
        double *image = doubles(n * (n + 3));
        smooth(n, n + 3, 0.5, image);
        show("image", image, n * (n + 3));
    }
}
