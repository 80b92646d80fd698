// Keeps the GPU busy, with 1 GiB of its memory, for half a minute or until it is killed.
#include "known_answer.cuh"

#include <unistd.h>

int main()
{
    alarm(30);
    float *out = device_zeros<float>(1 << 28);
    puts("ready");
    fflush(stdout);
    for (;;) {
        for (int i = 0; i < 10; i++)
            spin<<<65536, 256>>>(out);
        CHECK(cudaDeviceSynchronize());
    }
}
