// cuBLAS with plain copies. Its handle and its buffers stay from call to call.
#include <cublas_v2.h>

#include "memory.cuh"

void multiply(int n, const double *a, const double *b, double *c) {
    static cublasHandle_t blas;
    if (!blas) CHECK(cublasCreate(&blas));
    static Buffer<double> left((size_t)n * n), right((size_t)n * n), result((size_t)n * n);
    const double one = 1, zero = 0;
    left.upload(a);
    right.upload(b);
    // cuBLAS sees the transposes, so the factors change places.
    CHECK(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, right.at, n, left.at, n, &zero, result.at, n));
    result.download(c);
}
