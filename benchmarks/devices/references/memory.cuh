// Device memory and checked calls for the hand-written programs.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "devices/contenders.h"

// CUDA and its libraries all give 0 for success.
#define CHECK(call)                                                   \
    do {                                                              \
        if (int status = (int)(call)) {                               \
            std::fprintf(stderr, "%s gave %d\n", #call, status);      \
            std::exit(1);                                             \
        }                                                             \
    } while (0)

template <typename T>
struct Buffer {
    T *at;
    size_t bytes;

    explicit Buffer(size_t count) : bytes(count * sizeof(T)) { CHECK(cudaMalloc(&at, bytes)); }
    Buffer(const Buffer &) = delete;
    ~Buffer() { cudaFree(at); }
    void upload(const T *host) { CHECK(cudaMemcpy(at, host, bytes, cudaMemcpyHostToDevice)); }
    void download(T *host) { CHECK(cudaMemcpy(host, at, bytes, cudaMemcpyDeviceToHost)); }
};
