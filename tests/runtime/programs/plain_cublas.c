/* A libcublas for deferred_cuda.c, which refuses a handle's stream in any context but its own. */
#include <stdlib.h>

int cuStreamSynchronize(void *stream);

int cublasCreate_v2(void ***handle) { return !(*handle = malloc(sizeof **handle)); }
int cublasSetStream_v2(void **handle, void *stream) { return *handle = stream, 0; }
int cublasSetMathMode(void **handle, int mode) { return 0; }

int cublasDgemm_v2(void **handle, int turns_a, int turns_b, int m, int n, int k, double *alpha, double *a, int step_a,
                   double *b, int step_b, double *beta, double *c, int step_c) {
    if (cuStreamSynchronize(*handle) || *beta != 1) return 1;
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++)
            for (int l = 0; l < k; l++)
                c[i + j * step_c] += *alpha * a[turns_a ? l + i * step_a : i + l * step_a] *
                                     b[turns_b ? j + l * step_b : l + j * step_b];
    return 0;
}
