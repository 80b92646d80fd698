#include "sampler/ptrace/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "base/system/process_memory.h"
#include "sampler/ptrace/32_bit.h"

enum { CHUNK_BYTES = 64 << 10, CHUNKS_AT_ONCE = 64, SIGNAL_CHECK_INTERVAL_US = 10000 };

struct Transfer {
    uint32_t pid, tid;
    int fd;
    bool receiving, is_socket;
    bool shares_pipe; /* `fd` shares the program's open pipe, and so is blocking. */
    GArray *pieces;   /* The call's buffers, as struct iovec. */
    uint64_t done, total;
    gint64 signal_check_us;
};

static bool read_vector(Transfer *transfer, const SystemCall *call, uint64_t address, uint64_t count)
{
    if (count > IOV_MAX)
        return false;
    g_array_set_size(transfer->pieces, count);
    return ptrace_read_vector(transfer->tid, call, address, (struct iovec *)(void *)transfer->pieces->data, count);
}

static bool is_plain_and_blocking(const Transfer *transfer, int flags)
{
    return (flags & ~MSG_NOSIGNAL) == (transfer->receiving ? MSG_WAITALL : 0);
}

static bool read_buffers(Transfer *transfer, const SystemCall *call)
{
    const uint64_t *arguments = call->arguments;
    struct iovec whole = {(void *)arguments[1], arguments[2]};
    struct msghdr message;
    transfer->receiving = call->number == SYS_recvfrom || call->number == SYS_recvmsg;
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
        g_array_append_val(transfer->pieces, whole);
        return call->number == SYS_write || is_plain_and_blocking(transfer, arguments[3]);
    case SYS_writev:
        return read_vector(transfer, call, arguments[1], arguments[2]);
    case SYS_sendmsg:
    case SYS_recvmsg:
        return is_plain_and_blocking(transfer, arguments[2]) &&
               ptrace_read_message(transfer->tid, call, arguments[1], &message) &&
               !(transfer->receiving && message.msg_control) &&
               read_vector(transfer, call, (uint64_t)message.msg_iov, message.msg_iovlen);
    default:
        return false;
    }
}

static int borrow_descriptor(uint32_t pid, int number)
{
    int process = syscall(SYS_pidfd_open, pid, 0);
    if (process < 0)
        return -1;
    int fd = syscall(SYS_pidfd_getfd, process, number, 0);
    close(process);
    return fd;
}

/* With a time-out, a short count may be the true result. */
static bool is_stream_without_timeout(const Transfer *transfer)
{
    int type = 0;
    struct timeval timeout = {1, 0};
    getsockopt(transfer->fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    getsockopt(transfer->fd, SOL_SOCKET, transfer->receiving ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout,
               &(socklen_t){sizeof timeout});
    return type == SOCK_STREAM && !timeout.tv_sec && !timeout.tv_usec;
}

static bool open_stream(Transfer *transfer, int number)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", number);
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/fd/%d", transfer->pid, transfer->tid, number);
    g_autoptr(GString) facts = proc_read(transfer->pid, transfer->tid, name);
    struct stat named, opened;
    if (!facts || proc_field(facts, "flags", 8) & (O_NONBLOCK | O_DIRECT) || stat(path, &named) != 0)
        return false;
    transfer->is_socket = S_ISSOCK(named.st_mode);
    if (S_ISFIFO(named.st_mode))
        transfer->fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    transfer->shares_pipe = S_ISFIFO(named.st_mode) && transfer->fd < 0;
    if (transfer->is_socket || transfer->shares_pipe)
        transfer->fd = borrow_descriptor(transfer->pid, number);
    return transfer->fd >= 0 && fstat(transfer->fd, &opened) == 0 && opened.st_ino == named.st_ino &&
           (!transfer->is_socket || is_stream_without_timeout(transfer));
}

Transfer *transfer_create(uint32_t pid, uint32_t tid, const SystemCall *call)
{
    if (call->number < 0 || call->result <= 0 || call->must_be_left)
        return NULL;
    Transfer *transfer = g_new(Transfer, 1);
    *transfer =
        (Transfer){pid, tid, -1, .pieces = g_array_new(FALSE, FALSE, sizeof(struct iovec)), .done = call->result};
    if (read_buffers(transfer, call))
        for (guint i = 0; i < transfer->pieces->len; i++)
            transfer->total += g_array_index(transfer->pieces, struct iovec, i).iov_len;
    transfer->total = MIN(transfer->total, MAX_CALL_BYTES);
    if (transfer->done < transfer->total && open_stream(transfer, call->arguments[0]))
        return transfer;
    transfer_destroy(transfer);
    return NULL;
}

void transfer_destroy(Transfer *transfer)
{
    if (!transfer)
        return;
    if (transfer->fd >= 0)
        close(transfer->fd);
    g_array_unref(transfer->pieces);
    g_free(transfer);
}

uint64_t transfer_left_bytes(const Transfer *transfer)
{
    return transfer->total - transfer->done;
}

struct pollfd transfer_event(const Transfer *transfer)
{
    return (struct pollfd){transfer->fd, transfer->receiving ? POLLIN : POLLOUT, 0};
}

static struct iovec next_chunk(const Transfer *transfer)
{
    const struct iovec *piece = &g_array_index(transfer->pieces, struct iovec, 0);
    uint64_t skipped = transfer->done;
    for (; skipped >= piece->iov_len; piece++)
        skipped -= piece->iov_len;
    uint64_t size = MIN(piece->iov_len - skipped, transfer->total - transfer->done);
    return (struct iovec){(char *)piece->iov_base + skipped, MIN(size, CHUNK_BYTES)};
}

static ssize_t move_chunk(const Transfer *transfer)
{
    char bytes[CHUNK_BYTES];
    struct iovec remote = next_chunk(transfer), local = {bytes, remote.iov_len};
    if (transfer->receiving) {
        /* Bytes leave the socket only once they are in the program's memory. */
        ssize_t size = recv(transfer->fd, bytes, local.iov_len, MSG_DONTWAIT | MSG_PEEK);
        local.iov_len = remote.iov_len = size;
        if (size > 0)
            size = process_vm_writev(transfer->tid, &local, 1, &remote, 1, 0);
        return size > 0 ? recv(transfer->fd, bytes, size, MSG_DONTWAIT) : size;
    }
    if (!process_memory_read(transfer->tid, (uint64_t)remote.iov_base, bytes, local.iov_len))
        return 0;
    if (transfer->is_socket)
        return send(transfer->fd, bytes, local.iov_len, MSG_DONTWAIT | MSG_NOSIGNAL);
    return pwritev2(transfer->fd, &local, 1, -1, transfer->shares_pipe ? RWF_NOWAIT : 0);
}

/* Signals that the program ignores are queued too while it is traced, but would not have ended the call.
 * gVisor does not show what is pending, so there a thread must not be kept waiting. */
static bool signal_awaits(const Transfer *transfer)
{
    g_autoptr(GString) status = proc_read(transfer->pid, transfer->tid, "status");
    uint64_t harmless =
        proc_signal_bit(SIGCHLD) | proc_signal_bit(SIGCONT) | proc_signal_bit(SIGURG) | proc_signal_bit(SIGWINCH);
    uint64_t ignored = proc_field(status, "SigIgn", 16) | (harmless & ~proc_field(status, "SigCgt", 16));
    return !status || !strstr(status->str, "\nSigPnd:") || proc_deliverable_signals(status) & ~ignored;
}

bool transfer_continue(Transfer *transfer)
{
    for (int i = 0; i < CHUNKS_AT_ONCE; i++) {
        /* A socket reports an error once, and it is the program's to hear. */
        struct pollfd event = transfer_event(transfer);
        if (poll(&event, 1, 0) <= 0)
            break;
        if (event.revents & POLLERR)
            return false;
        ssize_t size = move_chunk(transfer);
        if (size < 0 && errno == EAGAIN)
            break;
        if (size <= 0)
            return false;
        transfer->done += size;
        if (!ptrace_set_call_result(transfer->tid, transfer->done) || transfer->done == transfer->total)
            return false;
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us < transfer->signal_check_us)
        return true;
    transfer->signal_check_us = now_us + SIGNAL_CHECK_INTERVAL_US;
    return !signal_awaits(transfer);
}
