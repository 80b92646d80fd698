/* Sleeps 0.6 s in short naps and 0.2 s in one poll, while another thread reads throughout. Prints its wall time. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../spin.h"

static int pipe_ends[2];

static double wall_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

NOINLINE void naps(int ms)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *variable = __builtin_alloca(ms * 100UL);
    aligned[0] = variable[0] = 0;
    usleep(ms * 1000);
    (void)aligned[0];
}

NOINLINE void polls(int ms)
{
    poll(NULL, 0, ms);
    KEEP_FRAME();
}

NOINLINE void work(void)
{
    spin(2);
}

NOINLINE void *reads(void *unused)
{
    char byte;
    return read(pipe_ends[0], &byte, 1) == 0 ? unused : NULL;
}

int main(void)
{
    pthread_t reader;
    double start_s = wall_s();
    if (pipe(pipe_ends) != 0 || pthread_create(&reader, NULL, reads, NULL) != 0)
        return 1;
    for (int turn = 0; turn < 100; turn++) {
        naps(6);
        work();
    }
    polls(200);
    close(pipe_ends[1]);
    printf("%f\n", wall_s() - start_s);
    return pthread_join(reader, NULL);
}
