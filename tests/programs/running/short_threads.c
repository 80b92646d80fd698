/* Works in 1,000 threads, one after another, each for less than a sampling period. */
#include <pthread.h>

#include "../spin.h"

NOINLINE void *work(void *unused)
{
    spin(0.4);
    return unused;
}

int main(void)
{
    pthread_t thread;
    for (int i = 0; i < 1000; i++)
        if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
}
