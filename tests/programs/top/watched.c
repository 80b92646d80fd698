/* Usage: watched [branches]
 * Works until the file `stop` exists: three parts in `heavy` to one in `light`, or else on ever new stacks; and in
 * `later` once the file `switch` exists. Its other thread sleeps, under a name that is hard to show. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "../spin.h"

NOINLINE static void heavy(void)
{
    spin(9);
}

NOINLINE static void light(void)
{
    spin(3);
}

NOINLINE static void later(void)
{
    spin(10);
}

// NOLINTNEXTLINE(misc-no-recursion)
NOINLINE static void branch(int depth)
{
    if (depth == 0) {
        spin(0.2);
    } else if (random() % 2) {
        branch(depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(depth - 1);
        KEEP_FRAME();
    }
}

static void *sleep_on(void *unused)
{
    pthread_setname_np(pthread_self(), "\xe8\xa8\x88\xe7\xae\x97\033[2J\n\xff");
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleep_on, NULL);
    while (access("stop", F_OK) != 0) {
        if (access("switch", F_OK) == 0) {
            later();
        } else if (argc > 1) {
            branch(1000);
        } else {
            heavy();
            light();
        }
    }
    return 7;
}
