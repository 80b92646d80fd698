/* An event that is open once for each CPU or thread, as an array of descriptors. */
#pragma once
#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

static inline void perf_descriptor_close(gpointer fd)
{
    close(*(int *)fd);
}

/* An array that closes the descriptors that leave it. */
static inline GArray *perf_descriptors_create(void)
{
    GArray *fds = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(fds, perf_descriptor_close);
    return fds;
}

static inline void perf_descriptors_enable(const GArray *fds, bool enabled)
{
    for (guint i = 0; i < fds->len; i++)
        ioctl(g_array_index(fds, int, i), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* The sum of the counts that can be read. */
static inline uint64_t perf_descriptors_count(const GArray *fds)
{
    uint64_t sum = 0, count;
    for (guint i = 0; i < fds->len; i++)
        if (read(g_array_index(fds, int, i), &count, sizeof count) == sizeof count)
            sum += count;
    return sum;
}
