/* Ways to spend time in the kernel or waiting for a CPU: kernel-habits MODE MILLISECONDS [THREADS] */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../spin.h"

enum { BLOCK_BYTES = 32 << 20, PAGE_BYTES = 4096, MOST_THREADS = 64 };

static double milliseconds;
static long waited_ns;

/* With small pages, whatever the machine's default. */
static char *map_block(void)
{
    char *block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, BLOCK_BYTES, MADV_NOHUGEPAGE);
    return block;
}

static NOINLINE void touch(volatile char *block)
{
    for (size_t at = 0; at < BLOCK_BYTES; at += PAGE_BYTES)
        block[at] = 1; /* faults */
}

static void refault(void)
{
    for (int round = 0; round < 8 || thread_ms() < milliseconds; round++) {
        char *block = map_block();
        touch(block);
        munmap(block, BLOCK_BYTES);
    }
}

static void touch_once(void)
{
    for (int block = 0; block < 16 && thread_ms() < milliseconds; block++)
        touch(map_block());
}

static NOINLINE void write_pieces(size_t size)
{
    static char piece[1 << 16];
    int fd = fileno(tmpfile());
    for (int round = 0; round < 20 || thread_ms() < milliseconds; round++)
        for (int i = 0; i < 1000; i++)
            if (pwrite(fd, piece, size, 0) < 0) /* writes */
                exit(1);
}

/* The many calls are tiny, but the time is in the few large ones. */
static NOINLINE void read_mixed(void)
{
    static char piece[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY), noise = open("/dev/urandom", O_RDONLY);
    for (int round = 0; round < 10 || thread_ms() < milliseconds; round++) {
        for (int i = 0; i < 4000; i++)
            if (read(zeros, piece, 1) < 0)
                exit(1);
        if (read(noise, piece, sizeof piece) < 0) /* large */
            exit(1);
    }
}

static void *work(void *unused)
{
    spin(milliseconds);
    char line[100] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file && fgets(line, sizeof line, file))
        __atomic_add_fetch(&waited_ns, strtol(line + strcspn(line, " "), NULL, 10), __ATOMIC_RELAXED);
    if (file)
        fclose(file);
    return unused;
}

static void *yield_and_work(void *unused)
{
    for (int i = 0; i < 20000; i++)
        sched_yield();
    return work(unused);
}

static void crowd(int count, void *(*task)(void *))
{
    pthread_t threads[MOST_THREADS];
    for (int i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, task, NULL);
    task(NULL);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    milliseconds = strtod(argv[2], NULL);
    if (strcmp(argv[1], "refault") == 0)
        refault();
    else if (strcmp(argv[1], "once") == 0)
        touch_once();
    else if (strcmp(argv[1], "mixed") == 0)
        read_mixed();
    else if (argc > 3)
        crowd((int)strtol(argv[3], NULL, 10), strcmp(argv[1], "crowd") == 0 ? work : yield_and_work);
    else
        write_pieces(strcmp(argv[1], "tiny") == 0 ? 40 : 1 << 16);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"waited\": %f, \"faults\": %ld, \"peak\": %ld}\n", (double)waited_ns / 1e9,
           usage.ru_minflt + usage.ru_majflt, usage.ru_maxrss * 1024);
    return 0;
}
