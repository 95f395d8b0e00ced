// The answer, from one thread for each point; and the time of the card's own copy of one grid.
#include "memory.cuh"

__global__ void sweep(int n, const double *from, double *to) {
    int j = blockIdx.x * blockDim.x + threadIdx.x + 1, i = blockIdx.y * blockDim.y + threadIdx.y + 1, at = i * n + j;
    if (i < n - 1 && j < n - 1) to[at] = 0.2 * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}

static void time_copies(Buffer<double> &from, Buffer<double> &to) {
    const int copies = 50;
    cudaEvent_t start, end;
    float milliseconds;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    for (int copy = -1; copy < copies; copy++) {
        if (copy == 0) CHECK(cudaEventRecord(start));
        CHECK(cudaMemcpyAsync(to.at, from.at, from.bytes, cudaMemcpyDeviceToDevice));
    }
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    std::printf("copy_seconds %.9f\n", milliseconds / 1e3 / copies);
}

void relax(int n, int steps, double *a, double *b) {
    Buffer<double> even((size_t)n * n), odd((size_t)n * n);
    even.upload(a);
    odd.upload(b);
    dim3 threads(64, 4), groups((n + 63) / 64, (n + 3) / 4);
    for (int step = 0; step < steps; step += 2) {
        sweep<<<groups, threads>>>(n, even.at, odd.at);
        sweep<<<groups, threads>>>(n, odd.at, even.at);
    }
    CHECK(cudaGetLastError());
    even.download(a);
    odd.download(b);
    time_copies(even, odd);
}
