#include "base/system/nursery.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/helper_process.h"
#include "base/system/socket_message.h"

/* The pointers are to static data, so they are valid in every fork. */
typedef struct {
    const char *name;
    void (*serve)(int socket, const void *context);
    const void *context;
} Order;

static pid_t nursery_pid;
static int orders = -1; /* gpprof's end of the socket. */

/* `socket` becomes standard input. The other two streams lead nowhere, since libraries write to them. */
static void begin_child(const char *name, int socket, pid_t parent)
{
    helper_process_begin(name, socket);
    close(STDERR_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
}

static G_GNUC_NORETURN void run_worker(const Order *order, int socket, pid_t nursery)
{
    begin_child(order->name, socket, nursery);
    /* A fault kills whether or not its signal is blocked, but abort and GLib raise these two signals. */
    signal(SIGABRT, SIG_DFL);
    signal(SIGTRAP, SIG_DFL);
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    sigprocmask(SIG_UNBLOCK, &trap, NULL);
    if (write(STDIN_FILENO, "", 1) == 1)
        order->serve(STDIN_FILENO, order->context);
    _exit(0);
}

static void reap_ended(GHashTable *workers)
{
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
        g_hash_table_remove(workers, GINT_TO_POINTER(pid));
}

static void end_worker(gpointer pid, G_GNUC_UNUSED gpointer value, G_GNUC_UNUSED gpointer unused)
{
    helper_process_end(GPOINTER_TO_INT(pid), -1);
}

static G_GNUC_NORETURN void run_nursery(int socket, pid_t gpprof, void (*prepare)(void))
{
    setsid();
    begin_child("nursery", socket, gpprof);
    signal(SIGCHLD, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (prepare)
        prepare();
    pid_t nursery = getpid();
    GHashTable *workers = g_hash_table_new(NULL, NULL);
    GByteArray *order = g_byte_array_new();
    for (Descriptors given; socket_message_receive(STDIN_FILENO, order, &given); descriptors_close(&given)) {
        reap_ended(workers);
        pid_t pid = given.fds[0] >= 0 ? fork() : -1;
        if (pid == 0)
            run_worker((const Order *)order->data, given.fds[0], nursery);
        if (pid > 0)
            g_hash_table_add(workers, GINT_TO_POINTER(pid));
    }
    g_hash_table_foreach(workers, end_worker, NULL);
    _exit(0);
}

Nursery nursery_start(void (*prepare)(void))
{
    int ends[2];
    if (!helper_process_has_room() || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t gpprof = getpid(), pid = fork();
    if (pid == 0)
        run_nursery(ends[1], gpprof, prepare);
    close(ends[1]);
    if (pid > 0)
        orders = ends[0];
    else
        close(ends[0]);
    nursery_pid = pid;
    return pid > 0;
}

void nursery_stop(void)
{
    if (orders < 0)
        return;
    /* Closing is not enough, since another fork of gpprof may have a copy. */
    shutdown(orders, SHUT_RDWR);
    close(orders);
    orders = -1;
    TEMP_FAILURE_RETRY(waitpid(nursery_pid, NULL, 0));
}

bool nursery_is_running(void)
{
    return orders >= 0;
}

int nursery_spawn(const char *name, void (*serve)(int socket, const void *context), const void *context)
{
    int ends[2];
    if (orders < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    /* So small a message is sent in one piece, whatever other threads send. */
    socket_message_send(orders, &(Order){name, serve, context}, sizeof(Order), (Descriptors){{ends[1], -1}});
    close(ends[1]);
    char greeting;
    if (TEMP_FAILURE_RETRY(read(ends[0], &greeting, 1)) == 1)
        return ends[0];
    close(ends[0]);
    return -1;
}
