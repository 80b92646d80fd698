__kernel void saxpy(int n, float a, __global const float *x, __global float *y, __constant float *scale, __local float *tile)
{
    int i = __nvvm_read_ptx_sreg_tid_x();
    if (i < n)
        tile[i] = y[i] = a * x[i] + y[i] * scale[i];
}
