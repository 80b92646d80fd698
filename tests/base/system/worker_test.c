#include "base/system/worker.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/nursery.h"
#include "base/system/watchdog.h"

TestSuite(worker, .timeout = 60);

enum { ALLOWANCE_MS = 50 };

static void spin(uint64_t ms)
{
    uint64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        continue;
}

/* Replies with its pid, and then the request. */
static bool obey(G_GNUC_UNUSED void **state, ByteReader request, G_GNUC_UNUSED Descriptors descriptors,
                 GByteArray *reply)
{
    const char *order = (const char *)request.next;
    if (g_str_equal(order, "spin over input"))
        watchdog_allow_for_input(1 << 20);
    if (g_str_has_prefix(order, "spin"))
        spin(4 * ALLOWANCE_MS);
    if (g_str_equal(order, "block"))
        pause();
    g_byte_array_append(reply, (const guint8 *)&(pid_t){getpid()}, sizeof(pid_t));
    g_byte_array_append(reply, request.next, request.left);
    return false;
}

static const WorkerRole ROLE = {"obedient", ALLOWANCE_MS, obey, NULL};

/* The pid that answered, or 0. */
static pid_t ask(Worker *worker, const char *order)
{
    g_autoptr(GByteArray) request = g_byte_array_append(g_byte_array_new(), (const guint8 *)order, strlen(order) + 1);
    g_autoptr(GByteArray) reply = g_byte_array_new();
    if (!worker_ask(worker, request, NO_DESCRIPTORS, reply))
        return 0;
    cr_expect(g_str_equal(reply->data + sizeof(pid_t), order));
    return *(const pid_t *)reply->data;
}

Test(worker, one_process_serves_until_it_is_killed_and_ends_with_the_nursery)
{
    cr_assert(nursery_start(NULL));
    g_autoptr(Worker) worker = worker_create(&ROLE);
    g_autofree char *large = g_strnfill(1 << 20, 'x');
    pid_t first = ask(worker, "");
    cr_assert(first && first != getpid());
    cr_expect_eq(waitpid(first, NULL, WNOHANG), -1);
    kill(first, SIGTERM);
    cr_expect_eq(ask(worker, large), first);
    kill(first, SIGKILL);
    pid_t second = ask(worker, "");
    cr_assert(second && second != first && second != getpid());
    nursery_stop();
    cr_expect_eq(kill(second, 0), -1);
    cr_expect_eq(ask(worker, ""), getpid());
}

Test(worker, work_past_its_allowance_is_given_up)
{
    g_auto(Nursery) nursery G_GNUC_UNUSED = nursery_start(NULL);
    g_autoptr(Worker) worker = worker_create(&ROLE);
    cr_expect_eq(ask(worker, "spin"), 0);
    cr_expect_neq(ask(worker, "spin over input"), 0);
    cr_expect_eq(ask(worker, "spin"), 0);
}

Test(worker, a_wait_without_end_is_given_up)
{
    g_auto(Nursery) nursery G_GNUC_UNUSED = nursery_start(NULL);
    g_autoptr(Worker) worker = worker_create(&ROLE);
    cr_expect_eq(ask(worker, "block"), 0);
}
