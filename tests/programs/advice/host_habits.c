/* host-habits MODE: spends 150 ms of CPU time in the function of that name. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../spin.h"

static void *volatile kept;

ALWAYS_INLINE void *obtain(size_t size)
{
    return kept = malloc(size);
}

NOINLINE void allocation(void)
{
    for (size_t size = 2000; size < 12000; size++)
        free(obtain(size));
}

NOINLINE unsigned long mix(unsigned long state, int rounds)
{
    for (int i = 0; i < rounds; i++)
        state = state * 6364136223846793005 + (state >> 7);
    return state;
}

/* The volatile variable is fetched as unoptimised code would, which must not be taken for it. */
NOINLINE void arithmetic(void)
{
    for (volatile int i = 0; i < 100000; i++)
        kept = (void *)mix((unsigned long)kept, i % 4);
}

static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER;

static void *victim(void *unused)
{
    pthread_mutex_lock(&hot); /* waits */
    spin(150);
    pthread_mutex_unlock(&hot);
    return unused;
}

static void contention(void)
{
    pthread_t thread;
    pthread_mutex_lock(&hot);
    pthread_create(&thread, NULL, victim, NULL);
    spin(150);
    pthread_mutex_unlock(&hot);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "contention") == 0)
        contention();
    else
        for (double end = thread_ms() + 150; thread_ms() < end;)
            (strcmp(argv[1], "allocation") == 0 ? allocation : arithmetic)();
}
