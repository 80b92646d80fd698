/* Usage: hold_counters PROGRAM [ARGUMENT...]
 * Runs the program with more hardware events than a processor has counters, so that the kernel multiplexes them. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EVENTS = 20 };

int main(int argc, char **argv)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_HARDWARE,
                                         .config = PERF_COUNT_HW_INSTRUCTIONS,
                                         .exclude_kernel = 1};
    for (int i = 0; i < EVENTS; i++)
        if (syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) < 0)
            return 2;
    if (argc > 1)
        execv(argv[1], argv + 1);
    return 2;
}
