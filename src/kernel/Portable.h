#pragma once

// Marks for code that both the host compiler and nvcc see.

#ifdef __CUDACC__
/// A small function for host and device.
#define HS_INLINE __host__ __device__ __forceinline__
/// A function for the device. To the host compiler it is an ordinary function.
#define HS_DEVICE __device__
#define HS_DEVICE_INLINE __device__ __forceinline__
#else
#define HS_INLINE inline __attribute__((always_inline))
#define HS_DEVICE
#define HS_DEVICE_INLINE inline
#endif

/// Unrolls the next loop fully, so that arrays indexed by its counter stay in registers.
#if defined(__CUDA_ARCH__)
#define HS_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define HS_UNROLL
#else
#define HS_UNROLL _Pragma("GCC unroll 16")
#endif
