/* Wrappers that resume a wait which a tick has ended. The kernel resumes a wait that a stop or an ignored signal has
 * woken, unless a handler runs then; but the signal of a tick that fell just before the thread slept comes at that very
 * moment. */
#include <poll.h>
#include <semaphore.h>
#include <sys/select.h>
#include <unistd.h>

#include "sampler/agent/handlers.h"

enum { SECOND_NS = 1000000000, MILLISECOND_NS = 1000000 };

typedef struct {
    struct timespec start, left;
    uint64_t handler_runs;
    int given_errno;
} Wait;

/* The clock is read only for a wait that has a time-out. */
static Wait wait_begin(bool is_timed)
{
    Wait wait = {.handler_runs = handlers_count_runs(), .given_errno = errno};
    if (is_timed && LOAD(agent.is_on))
        clock_gettime(CLOCK_MONOTONIC, &wait.start);
    return wait;
}

static bool must_resume(const Wait *wait, bool failed)
{
    if (!failed || errno != EINTR || !handlers_have_been_idle(wait->handler_runs))
        return false;
    errno = wait->given_errno;
    return true;
}

/* What is left of the time-out `whole`; NULL if `whole` is NULL. */
static const struct timespec *time_left(Wait *wait, const struct timespec *whole)
{
    if (!whole)
        return NULL;
    struct timespec now, *left = &wait->left;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ns = whole->tv_nsec - (now.tv_nsec - wait->start.tv_nsec) + SECOND_NS;
    *left = (struct timespec){whole->tv_sec - (now.tv_sec - wait->start.tv_sec) + (ns / SECOND_NS - 1), ns % SECOND_NS};
    if (left->tv_sec < 0)
        *left = (struct timespec){0};
    return left;
}

/* `again` is a call that goes on with the wait, and may use `wait`. */
#define RESUMES(name, parameters, is_timed, arguments, again)                                                          \
    WRAPS(name);                                                                                                       \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        Wait wait = wait_begin(is_timed);                                                                              \
        int result = NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                                    \
        while (must_resume(&wait, result < 0))                                                                         \
            result = again;                                                                                            \
        return result;                                                                                                 \
    }

#define MILLISECONDS(ms) ((ms) < 0 ? NULL : &(struct timespec){(ms) / 1000, (ms) % 1000 * (long)MILLISECOND_NS})

int __poll_chk(struct pollfd *fds, nfds_t count, int ms, size_t size);

// clang-format off
RESUMES(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *mask), limit,
        (fds, count, limit, mask), NEXT(ppoll)(fds, count, time_left(&wait, limit), mask))
RESUMES(poll, (struct pollfd *fds, nfds_t count, int ms), ms > 0,
        (fds, count, ms), NEXT(ppoll)(fds, count, time_left(&wait, MILLISECONDS(ms)), NULL))
RESUMES(__poll_chk, (struct pollfd *fds, nfds_t count, int ms, size_t size), ms > 0,
        (fds, count, ms, size), NEXT(ppoll)(fds, count, time_left(&wait, MILLISECONDS(ms)), NULL))
RESUMES(select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *left), false,
        (count, in, out, odd, left), NEXT(select)(count, in, out, odd, left))
RESUMES(pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *limit, const sigset_t *mask),
        limit, (count, in, out, odd, limit, mask), NEXT(pselect)(count, in, out, odd, time_left(&wait, limit), mask))
RESUMES(pause, (void), false, (), NEXT(pause)())
RESUMES(sigsuspend, (const sigset_t *mask), false, (mask), NEXT(sigsuspend)(mask))
RESUMES(sem_timedwait, (sem_t *semaphore, const struct timespec *end), false,
        (semaphore, end), NEXT(sem_timedwait)(semaphore, end))

WRAPS(clock_nanosleep);
// clang-format on
EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *rest)
{
    Wait wait = wait_begin(false);
    struct timespec *left = rest ? rest : &wait.left;
    int result = NEXT(clock_nanosleep)(clock, flags, time, left);
    while (result == EINTR && handlers_have_been_idle(wait.handler_runs))
        result = NEXT(clock_nanosleep)(clock, flags, flags & TIMER_ABSTIME ? time : left, left);
    return result;
}

WRAPS(nanosleep);
EXPORTED int nanosleep(const struct timespec *time, struct timespec *rest)
{
    Wait wait = wait_begin(false);
    struct timespec *left = rest ? rest : &wait.left;
    int result = NEXT(nanosleep)(time, left);
    while (must_resume(&wait, result < 0))
        result = NEXT(nanosleep)(left, left);
    return result;
}

#define MICROSECONDS(us) (&(struct timespec){(us) / 1000000, (us) % 1000000 * 1000L})
RESUMES(usleep, (useconds_t us), true, (us), NEXT(nanosleep)(time_left(&wait, MICROSECONDS(us)), NULL))

/* sleep returns 0 if under a second was left, so only errno shows an interruption. */
WRAPS(sleep);
EXPORTED unsigned sleep(unsigned seconds)
{
    Wait wait = wait_begin(true);
    errno = 0;
    unsigned result = NEXT(sleep)(seconds);
    if (!must_resume(&wait, true)) {
        errno = errno ? errno : wait.given_errno;
        return result;
    }
    return nanosleep(time_left(&wait, &(struct timespec){seconds, 0}), &wait.left) ? wait.left.tv_sec : 0;
}
