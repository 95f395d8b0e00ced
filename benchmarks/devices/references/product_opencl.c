/* One OpenCL work-item for each element, on the first GPU or else any device. It prints the kernel's own time. */
#include <stdio.h>
#include <stdlib.h>

#include "devices/contenders.h"

/* Few machines have OpenCL's headers. */
typedef void *handle;
enum { GPU = 4, ANY = 15, READ_WRITE = 1, PROFILING = 2, STARTED = 0x1282, ENDED = 0x1283, MOST_PLATFORMS = 8 };
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, unsigned long, unsigned, handle *, unsigned *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, unsigned long, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, size_t *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);
handle clCreateBuffer(handle, unsigned long, size_t, void *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueWriteBuffer(handle, handle, unsigned, size_t, size_t, const void *, unsigned, handle *, handle *);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, unsigned, handle *, handle *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, size_t *, size_t *, size_t *, unsigned, handle *, handle *);
int clGetEventProfilingInfo(handle, unsigned, size_t, void *, size_t *);

#define CHECK(call) ((call) ? fprintf(stderr, "%s failed\n", #call), exit(1) : (void)0)

static const char *source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void multiply(global const double *a, global const double *b, global double *c, int n) {\n"
    "    int j = get_global_id(0), i = get_global_id(1);\n"
    "    if (i >= n || j >= n) return;\n"
    "    double sum = 0;\n"
    "    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];\n"
    "    c[i * n + j] = sum;\n"
    "}\n";

static handle queue, kernel, buffers[3];

static void prepare(int n, size_t bytes) {
    handle platforms[MOST_PLATFORMS], device = NULL;
    unsigned count;
    CHECK(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
    count = count < MOST_PLATFORMS ? count : MOST_PLATFORMS;
    for (unsigned at = 0; at < 2 * count; at++)
        if (!clGetDeviceIDs(platforms[at % count], at < count ? GPU : ANY, 1, &device, NULL))
            break;
    handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    queue = clCreateCommandQueue(context, device, PROFILING, NULL);
    kernel = clCreateKernel(program, "multiply", NULL);
    for (unsigned at = 0; at < 3; at++) {
        buffers[at] = clCreateBuffer(context, READ_WRITE, bytes, NULL, NULL);
        CHECK(clSetKernelArg(kernel, at, sizeof(handle), &buffers[at]));
    }
    CHECK(clSetKernelArg(kernel, 3, sizeof n, &n));
}

void multiply(int n, const double *a, const double *b, double *c) {
    size_t bytes = sizeof(double) * n * n, items[] = {(n + 31) / 32 * 32, (n + 7) / 8 * 8}, group[] = {32, 8};
    handle event;
    unsigned long started, ended;
    if (!queue)
        prepare(n, bytes);
    CHECK(clEnqueueWriteBuffer(queue, buffers[0], 1, 0, bytes, a, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(queue, buffers[1], 1, 0, bytes, b, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, group, 0, NULL, &event));
    CHECK(clEnqueueReadBuffer(queue, buffers[2], 1, 0, bytes, c, 0, NULL, NULL));
    CHECK(clGetEventProfilingInfo(event, STARTED, sizeof started, &started, NULL));
    CHECK(clGetEventProfilingInfo(event, ENDED, sizeof ended, &ended, NULL));
    printf("kernel_seconds %.9f\n", (double)(ended - started) / 1e9);
}
