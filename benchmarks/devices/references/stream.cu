// stream SCALE PLANE_BYTES PLANES CALLS. The limit of any stream: uploading its planes from pinned memory, and no more.
#include <chrono>
#include <cstring>

#include "memory.cuh"

int main(int argc, char **argv) {
    if (argc < 5) return 2;
    size_t bytes = std::atol(argv[2]), planes = std::atol(argv[3]);
    Buffer<char> plane(bytes);
    char *host;
    cudaStream_t stream;
    CHECK(cudaMallocHost(&host, planes * bytes));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    std::memset(host, 1, planes * bytes);
    for (int call = std::atoi(argv[4]); call--;) {
        auto start = std::chrono::steady_clock::now();
        for (size_t n = 0; n < planes; n++)
            CHECK(cudaMemcpyAsync(plane.at, host + n * bytes, bytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
        std::printf("seconds %.9f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
}
