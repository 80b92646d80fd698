#include "sampler/process/program.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/nursery.h"
#include "sampler/process/signal_relay.h"

static const int TIMERS[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

struct Program {
    const char *name;
    pid_t pid;
    bool started, ended;
    ProgramEnd end;
    bool forgoes_usage;
    int socket; /* Carries the environment one way, and exec's errno the other. */
    SignalRelay relay;
    /* Settings that the program would have inherited through an exec, but does not through a fork. */
    struct itimerval given_timers[G_N_ELEMENTS(TIMERS)];
    int given_parent_death_signal;
};

static Program *current;

/* The environment comes as its size, and then its strings. NULL if gpprof does not start the program after all. */
static char **receive_environment(int socket)
{
    size_t size;
    if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size)
        return NULL;
    char *text = g_malloc(size);
    if (size && recv(socket, text, size, MSG_WAITALL) != (ssize_t)size)
        return NULL;
    GPtrArray *entries = g_ptr_array_new();
    for (char *entry = text; entry < text + size; entry += strlen(entry) + 1)
        g_ptr_array_add(entries, entry);
    g_ptr_array_add(entries, NULL);
    return (char **)entries->pdata;
}

static void send_environment(int socket, char **environment)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *environment; environment++)
        g_string_append_len(text, *environment, strlen(*environment) + 1);
    send(socket, &text->len, sizeof text->len, MSG_NOSIGNAL);
    send(socket, text->str, text->len, MSG_NOSIGNAL);
}

static G_GNUC_NORETURN void run_child(const Program *program, int socket, char **argv)
{
    close(program->socket);
    char **environment = receive_environment(socket);
    if (environment) {
        for (size_t i = 0; i < G_N_ELEMENTS(TIMERS); i++)
            setitimer(TIMERS[i], &program->given_timers[i], NULL);
        /* Any other parent-death signal reaches gpprof, which passes it on. */
        if (program->given_parent_death_signal == SIGKILL)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal_relay_restore(&program->relay);
        execvpe(argv[0], argv, environment);
        int reason = errno;
        send(socket, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(127);
}

/* Leaves errno set if it fails. */
static bool fork_child(Program *program, char **argv)
{
    int sockets[2];
    if (program->relay.fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    program->socket = sockets[0];
    program->pid = fork();
    if (program->pid < 0) {
        /* The last process that ulimit -u allows goes to the program. */
        signal_witness_stop(&program->relay.witness);
        nursery_stop();
        program->pid = fork();
    }
    if (program->pid == 0)
        run_child(program, sockets[1], argv);
    close(sockets[1]);
    return program->pid > 0;
}

Program *program_create(char **argv, GError **error)
{
    g_autoptr(Program) program = g_new0(Program, 1);
    program->name = argv[0];
    program->socket = -1;
    signal_relay_start(&program->relay);
    for (size_t i = 0; i < G_N_ELEMENTS(TIMERS); i++)
        setitimer(TIMERS[i], &(struct itimerval){0}, &program->given_timers[i]);
    prctl(PR_GET_PDEATHSIG, &program->given_parent_death_signal);
    if (fork_child(program, argv))
        return current = g_steal_pointer(&program);
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FORK, "cannot start a process: %s", g_strerror(errno));
    return NULL;
}

void program_destroy(Program *program)
{
    if (!program)
        return;
    current = NULL;
    if (program->socket >= 0)
        close(program->socket);
    if (program->pid > 0 && !program->started)
        waitpid(program->pid, NULL, 0);
    signal_relay_stop(&program->relay, program->pid);
    if (!program->started)
        signal_relay_restore(&program->relay);
    g_free(program);
}

Program *program_running(void)
{
    return current && current->started ? current : NULL;
}

pid_t program_pid(const Program *program)
{
    return program->pid;
}

bool program_start(Program *program, char **environment, GError **error)
{
    int reason = 0;
    send_environment(program->socket, environment);
    program->started = TEMP_FAILURE_RETRY(read(program->socket, &reason, sizeof reason)) != sizeof reason;
    if (program->started)
        return true;

    const char *cause = g_strerror(reason);
    bool is_path = strchr(program->name, '/');
    bool exists_here = g_file_test(program->name, G_FILE_TEST_IS_REGULAR);
    if (reason == ENOENT && is_path && exists_here)
        cause = "its interpreter or dynamic linker is missing";
    else if (reason == ENOENT && !is_path)
        cause = exists_here ? "not found in PATH (for the file in this folder, put ./ before it)" : "not found in PATH";
    else if (reason == EACCES && is_path && g_file_test(program->name, G_FILE_TEST_IS_DIR))
        cause = g_strerror(EISDIR);
    else if (reason == EACCES && is_path && exists_here && access(program->name, X_OK) != 0)
        cause = "it is not executable (Permission denied)";
    g_set_error(error, PROGRAM_EXEC_ERROR, reason, "cannot run %s: %s", program->name, cause);
    return false;
}

static void follow_change(Program *program)
{
    /* Peek first, since a ptrace stop is the sampler's to take. gVisor may not report CLD_TRAPPED, but shows the stop
     * only to a wait that includes the tracer's thread. */
    siginfo_t change = {0};
    if (waitid(P_PID, program->pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WNOTHREAD) != 0 ||
        !change.si_pid || change.si_code == CLD_TRAPPED)
        return;
    int status;
    int options = WNOHANG | WUNTRACED | __WNOTHREAD;
    pid_t reaped = program->forgoes_usage ? waitpid(program->pid, &status, options)
                                          : usage_reap(program->pid, &status, options, &program->end.usage);
    if (reaped != program->pid)
        return;
    if (WIFSTOPPED(status)) {
        signal_relay_stop_like(&program->relay, program->pid, WSTOPSIG(status));
        return;
    }
    program->end.status = status;
    program->ended = true;
}

void program_forgo_usage(Program *program)
{
    program->forgoes_usage = true;
}

bool program_wait(Program *program, int other_fd, int timeout_ms, ProgramEnd *end)
{
    struct pollfd fds[] = {{program->relay.fd, POLLIN, 0}, {other_fd, POLLIN, 0}};
    if (!program->ended) {
        poll(fds, G_N_ELEMENTS(fds), timeout_ms);
        signal_relay_lend_terminal(&program->relay, program->pid);
        if (fds[0].revents)
            signal_relay_run(&program->relay, program->pid);
        follow_change(program);
    }
    *end = program->end;
    return program->ended;
}

void program_reap_orphans(Program *program)
{
    for (;;) {
        siginfo_t change = {0};
        if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) != 0 || !change.si_pid ||
            change.si_pid == program->pid || change.si_code == CLD_TRAPPED)
            return;
        if (change.si_pid == program->relay.witness.pid)
            signal_witness_stop(&program->relay.witness);
        else
            waitpid(change.si_pid, NULL, WNOHANG);
    }
}
