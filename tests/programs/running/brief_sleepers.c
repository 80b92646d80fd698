/* Sleeps 0.4 s in 20 threads and 0.4 s in 20 children, one after another. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { COUNT = 20, SLEEP_US = 20000 };

NOINLINE void *in_thread(void *unused)
{
    usleep(SLEEP_US);
    return unused;
}

NOINLINE void in_child(void)
{
    usleep(SLEEP_US);
    _exit(0);
}

int main(void)
{
    for (int i = 0; i < COUNT; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, in_thread, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
        if (fork() == 0)
            in_child();
        wait(NULL);
    }
}
