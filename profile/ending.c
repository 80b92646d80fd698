#include "profile/ending.h"

Ending ending_of(const RunRow *run)
{
    if (!run->complete)
        return (Ending){ENDING_INCOMPLETE, 0};
    if (run->left_running)
        return (Ending){ENDING_UNKNOWN, 0};
    if (run->exit_signal)
        return (Ending){ENDING_SIGNAL, run->exit_signal};
    return (Ending){run->exit_status ? ENDING_FAILURE : ENDING_SUCCESS, run->exit_status};
}

char *ending_text(Ending ending)
{
    if (ending_is_exit(ending))
        return g_strdup_printf("exit %u", ending.number);
    if (ending.kind == ENDING_SIGNAL)
        return g_strdup_printf("killed by signal %u (%s)", ending.number, strsignal(ending.number));
    return g_strdup(ending.kind == ENDING_UNKNOWN ? "exit status unknown" : "incomplete");
}
