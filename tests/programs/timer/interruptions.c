/* Usage: timer-interruptions MS
 * Takes turns at computing and at calls that any pending signal would cut short or fail, for that much CPU time each,
 * while ignored signals keep coming. It prints each disturbance, and exits with 1 if there was any. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../spin.h"

enum { BYTES = 1 << 20 };

static char bytes[BYTES];
static int source, target, sockets[2], poller;
static _Atomic int disturbances, has_all_threads;

static void expect(int is_undisturbed, const char *call)
{
    if (!is_undisturbed && disturbances++ < 10)
        printf("%s was disturbed (errno %d)\n", call, errno);
}

static void *drain(void *unused)
{
    static char sink[1 << 16];
    while (read(sockets[1], sink, sizeof sink) > 0)
        continue;
    return unused;
}

static void *await_nothing(void *unused)
{
    for (;;)
        expect(epoll_wait(poller, &(struct epoll_event){0}, 1, -1) >= 0, "an idle thread's epoll_wait");
    return unused;
}

static void *send_ignored_signals(void *unused)
{
    /* A signal is not ignored while pthread_create has the main thread block it, and would end a wait. */
    for (;; usleep(200))
        if (has_all_threads)
            kill(getpid(), SIGWINCH);
    return unused;
}

static void call(int kind)
{
    const struct timespec brief = {0, 200000};
    off_t from = 0, to = 0;
    ssize_t size;
    if (kind == 0)
        expect(nanosleep(&brief, NULL) == 0 && syscall(SYS_nanosleep, &brief, NULL) == 0, "nanosleep");
    else if (kind == 1)
        expect(ppoll(NULL, 0, &brief, &(sigset_t){0}) == 0, "ppoll");
    else if (kind == 2)
        expect(write(sockets[0], bytes, BYTES) == BYTES, "write");
    else if (kind == 3)
        expect(sendfile(sockets[0], source, &from, BYTES) == BYTES, "sendfile");
    else if ((size = copy_file_range(source, &from, target, &to, BYTES, 0)) >= 0 || errno != ENOSYS)
        expect(size == BYTES, "copy_file_range");
}

NOINLINE void compute(void)
{
    for (volatile int i = 0; i < 300000; i++)
        continue;
}

int main(int argc, char **argv)
{
    source = memfd_create("source", 0);
    target = memfd_create("target", 0);
    poller = epoll_create1(0);
    if (write(source, bytes, BYTES) != BYTES || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return 2;
    setsockopt(sockets[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){100, 0}, sizeof(struct timeval));
    pthread_create(&(pthread_t){0}, NULL, drain, NULL);
    pthread_create(&(pthread_t){0}, NULL, await_nothing, NULL);
    pthread_create(&(pthread_t){0}, NULL, send_ignored_signals, NULL);
    has_all_threads = 1;
    for (int kind = 0; kind < 5; kind++) {
        for (double end = thread_ms() + strtod(argv[argc - 1], NULL); thread_ms() < end;) {
            compute();
            call(kind);
        }
    }
    return disturbances > 0;
}
