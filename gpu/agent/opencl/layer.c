#include "gpu/agent/opencl/layer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/channel/ring.h"
#include "gpu/agent/variables.h"

cl_icd_dispatch layer_functions;
DriverFinder *driver_of;

bool layer_claim(DriverFinder *finder)
{
    static atomic_flag in_use = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&in_use))
        return false;
    driver_of = finder;
    return true;
}

void layer_announce(void)
{
    const char *folder = getenv(CHANNEL_FOLDER_VARIABLE);
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/" OPENCL_LAYER_MARK, folder) >= (int)sizeof path)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file >= 0)
        close(file);
}

cl_int layer_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value && size)
        memcpy(value, answer, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}
