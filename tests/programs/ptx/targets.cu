// Its work tells which target's PTX was counted. With SECOND, it is another file whose static kernel has the same name.
static __global__ void by_target(float *x)
{
#ifdef __CUDA_ARCH__
    for (int i = 0; i < __CUDA_ARCH__ / 10; i++)
        *x = fmaf(*x, *x, 1);
#endif
}

static __global__ void namesake(float *x)
{
    x[0] += 1;
#ifdef SECOND
    x[1] += 1;
#endif
}

#ifdef SECOND
void launch_second(float *x)
{
    by_target<<<1, 32>>>(x);
    namesake<<<1, 32>>>(x);
}
#else
void launch_second(float *x);

int main()
{
    float *x;
    cudaMalloc(&x, 8);
    by_target<<<1, 32>>>(x);
    namesake<<<1, 32>>>(x);
    launch_second(x);
    return cudaDeviceSynchronize();
}
#endif
