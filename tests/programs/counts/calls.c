/* Usage: calls MODE [NUMBER]
 * Makes a known number of calls, in the ways that lose counts. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../spin.h"

enum { THREADS = 4 };

static long number = 1000;

NOINLINE void leaf(void)
{
    KEEP_FRAME();
}

NOINLINE void never_called(void)
{
    puts("never");
}

NOINLINE void repeat(long times)
{
    for (long i = 0; i < times; i++)
        leaf();
}

NOINLINE int fibonacci(int n) // NOLINT(misc-no-recursion)
{
    int result = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    __asm__ volatile("" : "+r"(result));
    return result;
}

/* A hook must leave every argument as it was. */
NOINLINE double weigh(long a, long b, long c, long d, long e, long f, double x, double y)
{
    KEEP_FRAME();
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + x / y;
}

static pthread_barrier_t together;

NOINLINE void *worker(void *unused)
{
    pthread_barrier_wait(&together);
    repeat(number);
    for (int i = 0; i < 7; i++)
        leaf();
    volatile int n = 10;
    if (fibonacci(n) != 55 || weigh(n, n + 1, n + 2, n + 3, n + 4, n + 5, n, 4.0 * n) != 280.25)
        abort();
    return unused;
}

NOINLINE void run_threads(int count)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&together);
}

static volatile sig_atomic_t alarms;

NOINLINE void on_alarm(int signal)
{
    (void)signal;
    repeat(3);
    alarms++;
}

/* Prints the calls of on_alarm and of leaf. */
NOINLINE void interrupt_calls(void)
{
    long calls = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (; alarms < number; calls += 100)
        repeat(100);
    signal(SIGALRM, SIG_IGN);
    printf("%d %ld\n", alarms, calls + 3L * alarms);
}

static jmp_buf landing;

NOINLINE void jump(void)
{
    longjmp(landing, 1);
}

NOINLINE void jump_back(void)
{
    for (volatile long i = 0; i < number; i++) {
        if (!setjmp(landing))
            jump();
        leaf();
    }
}

/* Three programs make `number` calls each, and so does each side of a fork, after the first has made as many. */
NOINLINE void fork_and_exec(const char *program)
{
    char text[32];
    snprintf(text, sizeof text, "%ld", number);
    repeat(number);
    pid_t child = fork();
    repeat(number);
    if (child)
        waitpid(child, NULL, 0);
    execl(program, program, "_exit", text, NULL);
}

/* Makes `number` calls for each line of input, and answers it. */
NOINLINE void *serve(void *unused)
{
    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        repeat(number);
        puts("done");
    }
    return unused;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "threads";
    number = argc > 2 ? strtol(argv[2], NULL, 10) : number;
    if (strcmp(mode, "threads") == 0) {
        run_threads(THREADS);
    } else if (strcmp(mode, "many-threads") == 0) {
        for (int i = 0; i < 200; i++)
            run_threads(3);
    } else if (strcmp(mode, "signals") == 0) {
        interrupt_calls();
    } else if (strcmp(mode, "longjmp") == 0) {
        jump_back();
    } else if (strcmp(mode, "fork") == 0) {
        fork_and_exec(argv[0]);
    } else if (strcmp(mode, "megabytes") == 0) {
        repeat(number);
        void *volatile memory = malloc(number << 20);
        _exit(!memory);
    } else if (strcmp(mode, "serve") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        puts("ready");
        fflush(stdout);
        pthread_join(thread, NULL);
    } else {
        repeat(number);
        if (strcmp(mode, "_exit") != 0)
            raise(strcmp(mode, "kill") == 0 ? SIGKILL : SIGSEGV);
        _exit(0);
    }
    return 0;
}
