/* Usage: ptrace-calls waits|transfers|slow-reader MS, or ptrace-calls one-write|one-read MB
 * Repeats calls that a ptrace stop disturbs, and prints each disturbance. It exits with 1 if there was any. */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { BYTES = 1 << 20 };

static int disturbances;
static unsigned pattern[BYTES / sizeof(unsigned)], received[BYTES / sizeof(unsigned)];

static void expect(int holds, const char *call)
{
    if (!holds) {
        printf("%s: %s\n", call, errno == EINTR ? "EINTR" : "cut short or wrong");
        disturbances++;
    }
    errno = 0;
}

static void repeat_waits(double ms)
{
    const struct timespec brief = {0, 1000};
    int poller = epoll_create1(0), semaphore = semget(IPC_PRIVATE, 1, 0600), sockets[2];
    aio_context_t queue = 0;
    sigset_t never;
    sigemptyset(&never);
    syscall(SYS_io_setup, 1, &queue);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1}, sizeof(struct timeval));
    for (int round = 0; thread_ms() < ms; round++) {
        struct epoll_event event;
        struct io_event completion;
        expect(sigtimedwait(&never, NULL, &brief) < 0 && errno == EAGAIN, "sigtimedwait");
        expect(semtimedop(semaphore, &(struct sembuf){0, -1, 0}, 1, &brief) < 0 && errno != EINTR, "semtimedop");
        expect(syscall(SYS_io_getevents, queue, 1, 1, &completion, &brief) == 0 || errno != EINTR, "io_getevents");
        expect(syscall(SYS_epoll_pwait2, poller, &event, 1, &brief, NULL, 0) == 0 || errno == ENOSYS, "epoll_pwait2");
        if (round % 200 == 0) {
            expect(epoll_wait(poller, &event, 1, 1) == 0, "epoll_wait");
            expect(recv(sockets[0], &event, 1, 0) < 0 && errno == EAGAIN, "recv");
        }
    }
    semctl(semaphore, 0, IPC_RMID);
}

static void check_stream(int fd, int is_socket, useconds_t pause_us)
{
    for (;;) {
        ssize_t size = 0, part = 1;
        usleep(pause_us);
        if (is_socket)
            size = recv(fd, received, BYTES, MSG_WAITALL);
        while (!is_socket && size < BYTES && (part = read(fd, (char *)received + size, BYTES - size)) > 0)
            size += part;
        if (size == 0)
            exit(disturbances > 0);
        expect(size == BYTES && memcmp(received, pattern, BYTES) == 0, is_socket ? "recv" : "read");
    }
}

static void repeat_writes(int is_socket, double ms, useconds_t pause_us)
{
    int ends[2], status;
    expect((is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0, "pipe");
    fflush(stdout);
    if (fork() == 0) {
        close(ends[1]);
        check_stream(ends[0], is_socket, pause_us);
    }
    struct iovec pieces[] = {{pattern, 1000}, {NULL, 0}, {(char *)pattern + 1000, BYTES - 1000}};
    for (double end = thread_ms() + ms; thread_ms() < end;) {
        expect(write(ends[1], pattern, BYTES) == BYTES, "write");
        expect(writev(ends[1], pieces, 3) == BYTES, "writev");
        if (is_socket)
            expect(sendmsg(ends[1], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 3}, 0) == BYTES, "sendmsg");
    }
    close(ends[0]);
    close(ends[1]);
    expect(wait(&status) > 0 && status == 0, "the reader");
}

static void repeat_endless_reads(double ms)
{
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = thread_ms() + ms; thread_ms() < end;) {
        expect(read(zeros, received, BYTES) == BYTES, "read of /dev/zero");
        expect(readv(zeros, &(struct iovec){received, BYTES}, 1) == BYTES, "readv of /dev/zero");
        expect(getrandom(received, BYTES / 64, 0) == BYTES / 64, "getrandom");
    }
}

NOINLINE void move_at_once(int is_write, ssize_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ssize_t moved = is_write ? write(STDOUT_FILENO, bytes, size) : read(open("/dev/urandom", O_RDONLY), bytes, size);
    disturbances += moved != size;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    double ms = strtod(argv[2], NULL);
    for (size_t i = 0; i < sizeof pattern / sizeof *pattern; i++)
        pattern[i] = i;
    if (strcmp(argv[1], "waits") == 0) {
        repeat_waits(ms);
    } else if (strncmp(argv[1], "one-", 4) == 0) {
        move_at_once(strcmp(argv[1], "one-write") == 0, (ssize_t)ms * BYTES);
    } else if (strcmp(argv[1], "slow-reader") == 0) {
        repeat_writes(0, ms, 12000);
    } else {
        repeat_writes(0, ms, 0);
        repeat_writes(1, ms, 0);
        repeat_endless_reads(ms);
    }
    return disturbances > 0;
}
