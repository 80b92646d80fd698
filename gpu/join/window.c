#include "gpu/join/window.h"

#include "base/channel/ring.h"

/* An agent hands over its sums at least this often. */
enum { HAND_OVER_NS = 120000000 };

bool window_take_mark(Window *window, RecordType mark, uint64_t time_ns)
{
    TimeWindow *times = &window->times;
    bool is_start = mark == RECORD_PROFILER_START;
    if (!window->set_by_program || times->end_ns != WINDOW_NOT_YET || is_start != (times->start_ns == WINDOW_NOT_YET))
        return false;
    if (is_start)
        times->start_ns = time_ns;
    else
        times->end_ns = MAX(time_ns, times->start_ns);
    return true;
}

bool window_clip(const Window *window, uint64_t *start_ns, uint64_t *end_ns)
{
    if (!window->times.end_ns || !*start_ns || *end_ns < *start_ns)
        return true;
    *start_ns = MAX(*start_ns, window->times.start_ns);
    *end_ns = MIN(*end_ns, window->times.end_ns);
    return *start_ns <= *end_ns;
}

bool window_takes_sums(const Window *window)
{
    TimeWindow times = window->times;
    /* Where the program sets the window, the agent sends its sums ahead of each mark. */
    if (window->set_by_program)
        return times.start_ns != WINDOW_NOT_YET && times.end_ns == WINDOW_NOT_YET;
    uint64_t now_ns = channel_now_ns();
    return !times.end_ns || (now_ns >= times.start_ns + HAND_OVER_NS && now_ns - HAND_OVER_NS <= times.end_ns);
}
