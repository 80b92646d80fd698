/* Works in `before` until it gets SIGUSR1, then in `after` and in a new thread, until its input ends. Two threads work
 * throughout. With a number as argument, that many more threads each work briefly and then wait. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../spin.h"

static volatile sig_atomic_t signalled;

static void note_signal(int signal_number)
{
    signalled = signal_number;
}

static int has_input(int timeout_ms)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, timeout_ms) > 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function.
#define WORKER(name, ends)                                                                                             \
    NOINLINE void *name(void *unused)                                                                                  \
    {                                                                                                                  \
        while (!(ends))                                                                                                \
            spin(2);                                                                                                   \
        __asm__ volatile("# " #name);                                                                                  \
        return unused;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
WORKER(before, signalled || has_input(0))
WORKER(after, has_input(0))
WORKER(old_thread, has_input(0))
WORKER(new_thread, has_input(0))

NOINLINE void *brief(void *unused)
{
    spin(0.3);
    has_input(-1);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_attr_t small;
    signal(SIGUSR1, note_signal);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        if (pthread_create(&thread, &small, brief, NULL) != 0)
            return 1;
    pthread_create(&thread, NULL, old_thread, NULL);
    puts("ready");
    fflush(stdout);
    before(NULL);
    pthread_create(&thread, NULL, new_thread, NULL);
    after(NULL);
    return 7;
}
