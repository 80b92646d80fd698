#include "cli/top/sampling.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "cli/message.h"

enum { MAX_FRUITLESS_STARTS = 3, PARTING_MS = 3000 };

struct TopSampling {
    const TopOptions *options;
    uint64_t start_ticks;
    int socket; /* -1 if there is no worker. */
    bool is_asking;
    unsigned fruitless_starts;
    WorkerReply reply;
    HotList list;
};

/* False once the worker has ended. */
static bool read_reply(TopSampling *sampling)
{
    for (size_t got = 0; got < sizeof sampling->reply;) {
        ssize_t size = read(sampling->socket, (char *)&sampling->reply + got, sizeof sampling->reply - got);
        if (size == 0 || (size < 0 && errno != EINTR))
            return false;
        got += MAX(size, 0);
    }
    return true;
}

/* The worker closes its end of the socket when it has let go of the program. */
static void stop_worker(TopSampling *sampling)
{
    if (sampling->socket >= 0) {
        shutdown(sampling->socket, SHUT_WR);
        struct pollfd end = {sampling->socket, POLLIN, 0};
        while (TEMP_FAILURE_RETRY(poll(&end, 1, PARTING_MS)) > 0 && read_reply(sampling))
            continue;
        close(sampling->socket);
    }
    sampling->socket = -1;
    sampling->is_asking = false;
}

/* If it fails, the list is empty but for a notice. */
static bool start_worker(TopSampling *sampling)
{
    int ends[2] = {-1, -1};
    pid_t worker = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (worker == 0) {
        close(ends[0]);
        top_worker_run(sampling->options, ends[1]);
    }
    const char *cause = worker < 0 ? g_strerror(errno) : "it ended at once";
    close(ends[1]);
    sampling->socket = ends[0];
    bool has_replied = worker > 0 && read_reply(sampling);
    if (has_replied && !sampling->reply.refused)
        return true;
    g_autofree char *failure = g_strdup_printf("cannot start the process that samples: %s", cause);
    sampling->list = (HotList){0};
    hot_list_set_text(sampling->list.notice, has_replied ? sampling->reply.list.notice : failure);
    stop_worker(sampling);
    return false;
}

TopSampling *top_sampling_start(const TopOptions *options)
{
    if (options->pid == (unsigned)getpid()) {
        message("cannot attach to %u: it is gpprof itself", options->pid);
        return NULL;
    }
    g_autofree TopSampling *sampling = g_new0(TopSampling, 1);
    ProcStat stat;
    sampling->options = options;
    sampling->start_ticks = proc_read_stat(options->pid, options->pid, &stat) ? stat.start_ticks : 0;
    if (start_worker(sampling))
        return g_steal_pointer(&sampling);
    message("%s", sampling->list.notice);
    return NULL;
}

void top_sampling_stop(TopSampling *sampling)
{
    stop_worker(sampling);
    g_free(sampling);
}

bool top_sampling_ask(TopSampling *sampling)
{
    /* Earlier workers end in their own time. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    /* If the send fails, the worker has ended, and the next read finds that out. */
    if (sampling->socket >= 0 && !sampling->is_asking)
        send(sampling->socket, "?", 1, MSG_NOSIGNAL);
    return sampling->is_asking = sampling->socket >= 0;
}

int top_sampling_fd(const TopSampling *sampling)
{
    return sampling->socket;
}

SamplingNews top_sampling_receive(TopSampling *sampling)
{
    if (read_reply(sampling)) {
        sampling->list = sampling->reply.list;
        sampling->is_asking = false;
        sampling->fruitless_starts = 0;
        if (sampling->reply.is_last)
            shutdown(sampling->socket, SHUT_WR);
        return SAMPLING_NEW_LIST;
    }
    stop_worker(sampling);
    if (top_sampling_program_has_ended(sampling))
        return SAMPLING_NO_NEWS;
    if (++sampling->fruitless_starts <= MAX_FRUITLESS_STARTS) {
        start_worker(sampling);
    } else {
        sampling->list = (HotList){0};
        hot_list_set_text(sampling->list.notice, "No functions: the process that samples keeps failing.");
    }
    return SAMPLING_BEGUN_AGAIN;
}

const HotList *top_sampling_list(const TopSampling *sampling)
{
    return &sampling->list;
}

bool top_sampling_program_has_ended(const TopSampling *sampling)
{
    return proc_process_has_ended(sampling->options->pid, sampling->start_ticks);
}
