/* Works, and with an argument also commits one fault for each sanitizer to find. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "../spin.h"

static volatile int shared = INT_MAX - 1;
static void *volatile block;

static void *commit_faults(void *unused)
{
    shared++;
    block = malloc(100);
    block = NULL;
    return unused;
}

NOINLINE void work(void)
{
    spin(60);
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t threads[2];
    int count = argc > 1 ? 2 : 0;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, commit_faults, NULL);
    work();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
