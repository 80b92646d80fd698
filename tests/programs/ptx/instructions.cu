// Kernels of one kind of instruction each. cuda_ptx.sh has their counts.
#include <cassert>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#define I threadIdx.x

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + I;
    if (i < n)
        y[i] = fmaf(a, x[i], y[i]);
}

__global__ void half_fma(__half *x, __half a)
{
    x[I] = __hfma(x[I], a, a);
}
__global__ void half2_fma(__half2 *x, __half2 a)
{
    x[I] = __hadd2(__hfma2(x[I], a, a), a);
}
__global__ void bfloat2_fma(__nv_bfloat162 *x, __nv_bfloat162 a)
{
    x[I] = __hfma2(x[I], a, a);
}
__global__ void double_root(double *x, double a)
{
    x[I] = __dsqrt_rn(__ddiv_rn(x[I], a));
}
__global__ void sine(double *x)
{
    x[I] = sin(x[I]);
}
__global__ void no_arithmetic(float *x, float a)
{
    x[I] = fmaxf(fabsf(x[I]), a);
}

__global__ void volatile_copy(volatile short *to, const volatile short *from)
{
    to[I] = from[I];
}
__global__ void atomics(float *sum, unsigned long long *flags)
{
    atomicAdd(sum, 1.0f);
    atomicOr(flags, 1ULL << I);
}

__global__ void texture_1(cudaTextureObject_t t, float *x)
{
    x[I] = tex1Dfetch<float>(t, I);
}
__global__ void texture_4(cudaTextureObject_t t, float4 *x)
{
    x[I] = tex2D<float4>(t, I, 0);
}

__constant__ float weights[32];
__global__ void constant_load(float *x)
{
    x[I] = weights[I];
}

__global__ void async_copy(float4 *x)
{
    __shared__ float4 tile[32];
    __pipeline_memcpy_async(&tile[I], &x[I], 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    x[I] = tile[I ^ 1];
}

__global__ void wmma_tile(const __half *a, const __half *b, float *c)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, b, 16);
    load_matrix_sync(sum, c, 16, mem_row_major);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
}

__global__ void mma_tile(float4 *out, unsigned a, unsigned b)
{
    float x = 0, y = 0, z = 0, w = 0;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%5,%5}, {%0,%1,%2,%3};"
        : "+f"(x), "+f"(y), "+f"(z), "+f"(w)
        : "r"(a), "r"(b));
    out[I] = make_float4(x, y, z, w);
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__global__ void wgmma_tile(float4 *out, unsigned long long a, unsigned long long b)
{
    float x = 0, y = 0, z = 0, w = 0;
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "{ .reg .pred p; setp.ne.b32 p, 1, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, p, 1, 1, 0, 0; }\n"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(x), "+f"(y), "+f"(z), "+f"(w)
                 : "l"(a), "l"(b));
    out[I] = make_float4(x, y, z, w);
}
#endif

#if __CUDA_ARCH__ >= 1000 || !defined(__CUDA_ARCH__)
struct alignas(32) Wide {
    float lanes[8];
};
__global__ void wide_copy(Wide *to, const Wide *from)
{
    to[I] = from[I];
}
__global__ void float2_fma(float2 *x, float2 a)
{
    x[I] = __ffma2_rn(x[I], a, a);
}
#endif

static __device__ __noinline__ float sum_of(const float *from, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += from[i];
    return sum;
}

// One function, whose generic loads are of another space in each call.
__global__ void calls(float *x)
{
    __shared__ float tile[64];
    tile[I] = 1;
    __syncthreads();
    x[I] = sum_of(x, 101) + sum_of(tile, 50);
}

__global__ void either_space(float *x, int which)
{
    __shared__ float tile[64];
    tile[I] = 1;
    __syncthreads();
    x[I] = sum_of(which ? x : tile, 3);
}

static __global__ void hidden(float *x)
{
    x[I] += 1;
}
template <typename T, int N> __global__ void scaled(T *x)
{
    x[I] *= N;
}
__global__ void overloaded(float *x)
{
    x[I] += 2;
}
__global__ void overloaded(double *x)
{
    x[I] += 2;
}
void *kernels[] = {(void *)hidden, (void *)scaled<float, 3>, (void *)scaled<double, 5>};

__global__ void first_thread(float *x)
{
    if (threadIdx.x == 0)
        x[blockIdx.x] += 1;
}
__global__ void first_warp(float *x)
{
    if (threadIdx.x < 32)
        x[I] += 1;
}

__global__ void checked(float *x, int n)
{
    for (int i = 0; i < 100; i++) {
        assert(i < n);
        x[i] += 1;
    }
}

__device__ __noinline__ float tree(float x, int n)
{
    return n < 2 ? x : tree(x, n - 1) * tree(x + 1, n - 2);
}
__global__ void recursive(float *x, int n)
{
    x[I] = tree(x[I], n);
}
__global__ void indirect(float *x, float (*f)(float))
{
    x[I] = f(x[I]);
}
__global__ void prints(const int *x)
{
    printf("%d\n", x[I]);
}

#ifdef __CUDACC_RDC__
extern __device__ float elsewhere(float);
__global__ void linked(float *x)
{
    x[I] = elsewhere(x[I]);
}
#endif
