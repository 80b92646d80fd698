#include "gpu/opencl/back_end.h"

#include "gpu/opencl/cpu_kernels.h"

static void *create(const GpuJoinOutput *output)
{
    return cpu_kernels_create(output);
}

static void destroy(void *kernels)
{
    cpu_kernels_destroy(kernels);
}

static void hear_record(void *kernels, const Stream *stream, RecordType type, const void *payload)
{
    if (type == RECORD_DEVICE_KIND)
        cpu_kernels_add_device(kernels, stream, payload);
    else if (type == RECORD_KERNEL_SOURCE)
        cpu_kernels_add_source(kernels, stream, payload);
}

static void hear_kernel(void *kernels, const Stream *stream, ProfileId task, TimeWindow run)
{
    cpu_kernels_add_run(kernels, stream, task, run.start_ns, run.end_ns);
}

static void review_sample(void *kernels, SampleRow *sample)
{
    cpu_kernels_review(kernels, sample);
}

static void settle(void *kernels)
{
    cpu_kernels_settle(kernels);
}

static void finish(void *kernels, G_GNUC_UNUSED const GpuJoinOutput *output)
{
    cpu_kernels_finish(kernels);
}

const GpuBackEnd OPENCL_BACK_END = {
    .tracer = "The OpenCL layer",
    .missed_kernels_cure = "record it again",
    .ranges = "Ranges",
    .create = create,
    .destroy = destroy,
    .hear_record = hear_record,
    .hear_kernel = hear_kernel,
    .review_sample = review_sample,
    .settle = settle,
    .finish = finish,
};
