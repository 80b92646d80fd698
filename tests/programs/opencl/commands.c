/* Enqueues every kind of command, with no events and no profiling, and prints a checksum of what they computed. Each
 * function moves a number of bytes of its own. */
#include "session.h"

static cl_command_queue queue;
static unsigned char host[1 << 16];
static const size_t ORIGIN[3];

static void print_checksum(const unsigned char *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + bytes[i];
    printf("%u\n", sum);
}

static cl_mem make_buffer(void)
{
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, &error);
    CHECK(error);
    return buffer;
}

SEPARATE void buffers(cl_mem a, cl_mem b)
{
    CHECK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 8, 1000, host, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, a, "ab", 2, 100, 200, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, a, b, 4, 16, 3000, 0, NULL, NULL));
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &b, 0, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, 4000, host, 0, NULL, NULL));
}

SEPARATE void rectangles(cl_mem a, cl_mem b)
{
    const size_t place[] = {1, 2, 3};
    CHECK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, place, ORIGIN, (size_t[]){10, 3, 2}, 16, 128, 32, 256, host, 0,
                                   NULL, NULL));
    CHECK(clEnqueueCopyBufferRect(queue, a, b, place, ORIGIN, (size_t[]){10, 4, 2}, 16, 128, 32, 256, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, b, CL_TRUE, ORIGIN, place, (size_t[]){10, 5, 2}, 32, 256, 16, 128, host, 0,
                                  NULL, NULL));
}

SEPARATE void images(cl_mem buffer)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
    const size_t whole[] = {16, 16, 1}, part[] = {4, 4, 1};
    cl_int error;
    size_t row;
    cl_mem a = clCreateImage(context, 0, &format, &shape, NULL, &error);
    CHECK(error);
    cl_mem b = clCreateImage(context, 0, &format, &shape, NULL, &error);
    CHECK(clEnqueueWriteImage(queue, a, CL_FALSE, ORIGIN, whole, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueFillImage(queue, a, (cl_uint[]){1, 2, 3, 4}, ORIGIN, part, 0, NULL, NULL));
    CHECK(clEnqueueCopyImage(queue, a, b, ORIGIN, ORIGIN, whole, 0, NULL, NULL));
    CHECK(clEnqueueCopyImageToBuffer(queue, b, buffer, ORIGIN, part, 8, 0, NULL, NULL));
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, b, 0, ORIGIN, part, 0, NULL, NULL));
    void *pixels = clEnqueueMapImage(queue, b, CL_TRUE, CL_MAP_READ, ORIGIN, whole, &row, NULL, 0, NULL, NULL, &error);
    CHECK(error);
    print_checksum(pixels, 64);
    CHECK(clEnqueueUnmapMemObject(queue, b, pixels, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(queue, b, CL_TRUE, ORIGIN, (size_t[]){16, 8, 1}, 0, 0, host, 0, NULL, NULL));
    CHECK(clReleaseMemObject(a));
    CHECK(clReleaseMemObject(b));
}

SEPARATE void maps(cl_mem buffer, cl_mem other)
{
    cl_int error;
    void *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 64, 500, 0, NULL, NULL, &error);
    CHECK(error);
    print_checksum(bytes, 500);
    CHECK(clEnqueueWriteBuffer(queue, other, CL_TRUE, 0, 300, (char *)bytes + 100, 0, NULL, NULL));
    CHECK(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
}

SEPARATE void shared_memory(void)
{
    unsigned char *bytes = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0);
    CHECK(clEnqueueSVMMemFill(queue, bytes, "z", 1, 4096, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, host, 700, 0, NULL, NULL));
    CHECK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){bytes}, NULL, 0, 0, NULL, NULL));
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, bytes, 4096, 0, NULL, NULL));
    print_checksum(bytes, 4096);
    CHECK(clEnqueueSVMUnmap(queue, bytes, 0, NULL, NULL));
    CHECK(clFinish(queue));
    clSVMFree(context, bytes);
}

static void greet(void *text)
{
    puts(text);
}

SEPARATE void kernels(void)
{
    char text[] = "native";
    launch(queue, churn, NULL, NULL);
    CHECK(clEnqueueNDRangeKernel(queue, churn, 1, &(size_t){24}, &(size_t){1000}, NULL, 0, NULL, NULL));
    CHECK(clEnqueueTask(queue, churn, 0, NULL, NULL));
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    CHECK(clEnqueueNativeKernel(queue, greet, text, sizeof text, 0, NULL, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

int main(void)
{
    for (size_t i = 0; i < sizeof host; i++)
        host[i] = i * 7;
    open_session();
    queue = make_queue(0);
    cl_mem a = make_buffer(), b = make_buffer();
    buffers(a, b);
    rectangles(a, b);
    images(a);
    maps(a, b);
    shared_memory();
    kernels();
    print_checksum(host, sizeof host);
    CHECK(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, ITEMS * sizeof(float), host, 0, NULL, NULL));
    print_checksum(host, sizeof host);
    return 0;
}
