// cuSPARSE and cuBLAS. Scalars stay on the device, the matrix is preprocessed, and the host waits only to print.
#include <cmath>
#include <cublas_v2.h>
#include <cusparse.h>

#include "memory.cuh"

enum { SQUARES, OTHER_SQUARES, CURVATURE, ALPHA, MINUS_ALPHA, SCALARS };

__global__ void step_length(double *scalars, const double *rr) {
    scalars[ALPHA] = *rr / scalars[CURVATURE];
    scalars[MINUS_ALPHA] = -scalars[ALPHA];
}

// One pass, where cuBLAS would take a scal and an axpy.
__global__ void new_direction(int n, const double *r, const double *next, const double *rr, double *p) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = r[i] + *next / *rr * p[i];
}

static void solve(const csr *a, const double *b, double *solution, int iterations, const double *tolerance) {
    static cublasHandle_t blas;
    static cusparseHandle_t sparse;
    static double *printed;
    if (!blas) {
        CHECK(cublasCreate(&blas));
        CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
        CHECK(cusparseCreate(&sparse));
        CHECK(cudaMallocHost(&printed, sizeof *printed));
    }
    int n = a->rows, entries = a->starts[n];
    static Buffer<int> starts(n + 1), columns(entries);
    static Buffer<double> values(entries), x(n), r(n), p(n), q(n), scalars(SCALARS);
    starts.upload(a->starts), columns.upload(a->columns), values.upload(a->values), r.upload(b), p.upload(b);
    CHECK(cudaMemset(x.at, 0, x.bytes));

    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t in, out;
    CHECK(cusparseCreateCsr(&matrix, n, n, entries, starts.at, columns.at, values.at, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&in, n, p.at, CUDA_R_64F));
    CHECK(cusparseCreateDnVec(&out, n, q.at, CUDA_R_64F));
    const double one = 1, zero = 0;
    auto product = [&](auto routine, auto last) {
        CHECK(routine(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, in, &zero, out, CUDA_R_64F,
                      CUSPARSE_SPMV_CSR_ALG1, last));
    };
    size_t bytes;
    product(cusparseSpMV_bufferSize, &bytes);
    static Buffer<char> workspace(bytes + 1);
    product(cusparseSpMV_preprocess, workspace.at);

    CHECK(cublasDdot(blas, n, r.at, 1, r.at, 1, scalars.at + SQUARES));
    for (int iteration = 0; iteration < iterations; iteration++) {
        double *rr = scalars.at + SQUARES + iteration % 2, *next = scalars.at + OTHER_SQUARES - iteration % 2;
        product(cusparseSpMV, workspace.at);
        CHECK(cublasDdot(blas, n, p.at, 1, q.at, 1, scalars.at + CURVATURE));
        step_length<<<1, 1>>>(scalars.at, rr);
        CHECK(cublasDaxpy(blas, n, scalars.at + ALPHA, p.at, 1, x.at, 1));
        CHECK(cublasDaxpy(blas, n, scalars.at + MINUS_ALPHA, q.at, 1, r.at, 1));
        CHECK(cublasDdot(blas, n, r.at, 1, r.at, 1, next));
        if (tolerance) {
            CHECK(cudaMemcpy(printed, next, sizeof *printed, cudaMemcpyDeviceToHost));
            std::printf("residual %g\n", std::sqrt(*printed));
            if (std::sqrt(*printed) < *tolerance) break;
        }
        new_direction<<<(n + 255) / 256, 256>>>(n, r.at, next, rr, p.at);
    }
    CHECK(cudaGetLastError());
    x.download(solution);
    cusparseDestroySpMat(matrix), cusparseDestroyDnVec(in), cusparseDestroyDnVec(out);
}

void solve_fixed(const csr *a, const double *b, double *x, int iterations) { solve(a, b, x, iterations, nullptr); }

void solve_watched(const csr *a, const double *b, double *x, int iterations, double tolerance) {
    solve(a, b, x, iterations, &tolerance);
}
