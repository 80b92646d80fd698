#include "sampler/process/system_call_names.h"

#include <glib.h>
#include <sys/syscall.h>

static const char *const NAMES[] = {
#include "syscall_names.inc"
};

const char *system_call_name(int64_t number)
{
    return (uint64_t)number < G_N_ELEMENTS(NAMES) ? NAMES[number] : NULL;
}
