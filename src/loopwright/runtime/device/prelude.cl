/* The words in which device code is written, so that one text compiles as CUDA C++ and as OpenCL C 1.2.
 *
 *     LW_KERNEL(scale)(long n, LW_ARRAY(double, x))
 *     {
 *         LW_OPEN(double, x);
 *         for (long i = lw_thread(0); i < n; i += lw_threads(0)) x[i] *= 2;
 *     }
 *
 * A team is the threads of a group that differ only along axis 0. Its members may wait for each other only if it is the
 * whole group, or has one member, or lies in one warp of CUDA's.
 */

#define LW_GROUP 256

#ifdef __CUDACC__

#define LW_HAS_DOUBLE 1
#define LW_KERNEL(name) extern "C" __global__ void __launch_bounds__(LW_GROUP) name
#define LW_FUNCTION __device__ __forceinline__ /* under -lineinfo, a static name would vary with the folder */
#define LW_GLOBAL
#define LW_SHARED __shared__
#define LW_ARRAY(type, name) type *__restrict__ name
#define LW_ALIAS(type, name) type *name /* an LW_ARRAY that shares elements with another, or between threads */
#define LW_OPEN(type, name)

#define LW_ALONG(what, axis) ((axis) == 0 ? what.x : (axis) == 1 ? what.y : what.z)
#define lw_member(axis) ((int)LW_ALONG(threadIdx, axis))
#define lw_members(axis) ((int)LW_ALONG(blockDim, axis))
#define lw_group(axis) ((long)LW_ALONG(blockIdx, axis))
#define lw_groups(axis) ((long)LW_ALONG(gridDim, axis))
#define lw_wait_for_group() __syncthreads()

#define lw_atomic_add_4(at, value) atomicAdd((unsigned *)(at), (unsigned)(value))
#define lw_atomic_add_8(at, value) atomicAdd((unsigned long long *)(at), (unsigned long long)(value))
#define lw_popcount(value) __popcll(value)
#define LW_FLOAT_BITS(bits) __int_as_float(bits)

#else

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define LW_HAS_DOUBLE 1
#else
#define LW_HAS_DOUBLE 0
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define LW_KERNEL(name) __kernel void name
#define LW_FUNCTION static inline
#define LW_GLOBAL __global
#define LW_SHARED __local
/* The host cannot point into a buffer, so it passes the buffer and an offset in bytes. */
#define LW_ARRAY(type, name) __global type *restrict name, long lw_offset_##name
#define LW_ALIAS(type, name) __global type *name, long lw_offset_##name
#define LW_OPEN(type, name) name = (__global type *)((__global char *)name + lw_offset_##name)

#define lw_member(axis) ((int)get_local_id(axis))
#define lw_members(axis) ((int)get_local_size(axis))
#define lw_group(axis) ((long)get_group_id(axis))
#define lw_groups(axis) ((long)get_num_groups(axis))
#define lw_wait_for_group() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define lw_atomic_add_4(at, value) atomic_add((volatile __global uint *)(at), (uint)(value))
#define lw_atomic_add_8(at, value) atom_add((volatile __global ulong *)(at), (ulong)(value))
#define lw_popcount(value) ((int)popcount((ulong)(value)))
#define LW_FLOAT_BITS(bits) as_float(bits)

#endif

#define lw_thread(axis) (lw_group(axis) * lw_members(axis) + lw_member(axis))
#define lw_threads(axis) (lw_groups(axis) * lw_members(axis))
#define lw_place_in_group() ((lw_member(2) * lw_members(1) + lw_member(1)) * lw_members(0) + lw_member(0))
#define lw_group_size() (lw_members(0) * lw_members(1) * lw_members(2))
#define lw_group_number() ((lw_group(2) * lw_groups(1) + lw_group(1)) * lw_groups(0) + lw_group(0))

#define LW_HIGHEST 0x7fffffffffffffffL
#define LW_LOWEST (-LW_HIGHEST - 1)

LW_FUNCTION long lw_min(long a, long b) { return a < b ? a : b; }
LW_FUNCTION long lw_max(long a, long b) { return a > b ? a : b; }
