// For the stand-in, where a kernel's time goes by the size of its grid.
#include "../../hardware/programs/known_answer.cuh"
#include "device.h"

constexpr int BLOCKS_A_MICROSECOND = 49;
static cudaStream_t streams[QUEUES];
static int devices;

__global__ void brief()
{
}

__global__ void lengthy()
{
}

void device_open()
{
    CHECK(cudaGetDeviceCount(&devices));
    for (int queue = 0; queue < QUEUES; queue++) {
        CHECK(cudaSetDevice(queue % devices));
        CHECK(cudaStreamCreateWithFlags(&streams[queue], cudaStreamNonBlocking));
    }
}

void device_set_up_again()
{
    CHECK(cudaDeviceReset());
    device_open();
}

static void choose_device(int queue)
{
    if (devices > 1)
        CHECK(cudaSetDevice(queue % devices));
}

void device_launch_brief(int queue, int microseconds)
{
    choose_device(queue);
    brief<<<1 + microseconds * BLOCKS_A_MICROSECOND, 256, 0, streams[queue]>>>();
}

void device_launch_lengthy(int queue, int microseconds)
{
    choose_device(queue);
    lengthy<<<1 + microseconds * BLOCKS_A_MICROSECOND, 256, 0, streams[queue]>>>();
}

void device_wait(int queue)
{
    CHECK(cudaStreamSynchronize(streams[queue]));
}
