/* Spends CPU time in read and in getrandom, and is blocked in clock_nanosleep. */
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "../spin.h"

static char buffer[1 << 18];

NOINLINE int reads(void)
{
    int fd = open("/dev/zero", O_RDONLY);
    for (double end = thread_ms() + 200; thread_ms() < end;)
        for (int i = 0; i < 20; i++)
            if (read(fd, buffer, sizeof buffer) < 0)
                return 1;
    return 0;
}

NOINLINE int draws(void)
{
    for (double end = thread_ms() + 200; thread_ms() < end;)
        if (getrandom(buffer, sizeof buffer, 0) < 0)
            return 1;
    return 0;
}

NOINLINE int naps(void)
{
    return usleep(100000) != 0;
}

int main(void)
{
    return reads() + draws() + naps();
}
