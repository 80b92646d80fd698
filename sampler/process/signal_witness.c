#include "sampler/process/signal_witness.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/system/helper_process.h"
#include "base/system/proc_files.h"

/* A sender that goes through a list of processes reaches the witness a little later. */
enum { PATIENCE_NS = 30000000, ANSWER_LIMIT_S = 1, WATCH_INTERVAL_MS = 20 };

/* Asks whether `pid` sent `signal_number` to the witness too. With signal 0, it is a request to watch `pid`. */
typedef struct {
    uint32_t number;
    int signal_number;
    pid_t pid;
    int patient;
} Question;

typedef struct {
    uint32_t number, saw;
} Answer;

static bool is_stopped(pid_t pid)
{
    ProcStat stat;
    return proc_read_stat(pid, pid, &stat) && stat.state == 'T';
}

static bool has_signal(const Question *question)
{
    sigset_t asked;
    siginfo_t signal;
    sigemptyset(&asked);
    sigaddset(&asked, question->signal_number);
    struct timespec patience = {0, question->patient ? PATIENCE_NS : 0};
    while (TEMP_FAILURE_RETRY(sigtimedwait(&asked, &signal, &patience)) > 0)
        if (signal.si_pid == question->pid)
            return true;
    return false;
}

static _Noreturn void answer_questions(int socket, pid_t gpprof)
{
    helper_process_begin("witness", socket);
    close(STDERR_FILENO);
    for (pid_t watched = 0;;) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, watched ? WATCH_INTERVAL_MS : -1) <= 0) {
            if (watched && !is_stopped(watched) && is_stopped(gpprof))
                kill(gpprof, SIGCONT);
            continue;
        }
        Question question;
        if (read(STDIN_FILENO, &question, sizeof question) != sizeof question)
            _exit(0);
        if (question.signal_number)
            send(STDIN_FILENO, &(Answer){question.number, has_signal(&question)}, sizeof(Answer), MSG_NOSIGNAL);
        else
            watched = question.pid;
    }
}

SignalWitness signal_witness_start(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return (SignalWitness){.pid = -1, .socket = -1};
    pid_t gpprof = getpid(), pid = fork();
    if (pid == 0)
        answer_questions(sockets[1], gpprof);
    close(sockets[1]);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ANSWER_LIMIT_S, 0}, sizeof(struct timeval));
    return (SignalWitness){.pid = pid, .socket = sockets[0]};
}

void signal_witness_stop(SignalWitness *witness)
{
    helper_process_end(witness->pid, witness->socket);
    *witness = (SignalWitness){.pid = -1, .socket = -1};
}

static bool ask(const SignalWitness *witness, Question question)
{
    return send(witness->socket, &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool signal_witness_saw(SignalWitness *witness, int signal_number, pid_t sender, bool patient)
{
    if (!ask(witness, (Question){++witness->questions, signal_number, sender, patient}))
        return false;
    /* An earlier answer may have come too late. */
    for (Answer answer; TEMP_FAILURE_RETRY(read(witness->socket, &answer, sizeof answer)) == sizeof answer;)
        if (answer.number == witness->questions)
            return answer.saw;
    return false;
}

void signal_witness_watch(const SignalWitness *witness, pid_t program)
{
    ask(witness, (Question){.pid = program});
}
