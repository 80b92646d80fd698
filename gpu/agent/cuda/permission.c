#include "gpu/agent/cuda/permission.h"

#include <limits.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 256 };
/* Older kernel headers lack CAP_PERFMON. */
enum { PERFMON_CAPABILITY = 38, FIRST_DRIVER_FOR_PERFMON = 565 };

/* Copies what follows `label` on the first line that starts with it. */
static bool read_field(const char *proc, const char *name, const char *label, char value[LINE_BYTES])
{
    char path[PATH_MAX], line[LINE_BYTES];
    snprintf(path, sizeof path, "%s/%s", proc, name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    if (found)
        snprintf(value, LINE_BYTES, "%s", line + strlen(label));
    if (file)
        fclose(file);
    return found;
}

/* As in "NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build". 0 if it is not known. */
static long driver_release(const char *proc)
{
    char value[LINE_BYTES], *end;
    if (!read_field(proc, "driver/nvidia/version", "NVRM version:", value))
        return 0;
    for (const char *space = value; (space = strchr(space, ' ')); space++) {
        long release = strtol(space, &end, 10);
        if (*end == '.')
            return release;
    }
    return 0;
}

static bool is_privileged(const char *proc)
{
    char value[LINE_BYTES];
    uint64_t enough = UINT64_C(1) << CAP_SYS_ADMIN;
    if (driver_release(proc) >= FIRST_DRIVER_FOR_PERFMON)
        enough |= UINT64_C(1) << PERFMON_CAPABILITY;
    if (!read_field(proc, "self/status", "CapEff:", value) || !(strtoull(value, NULL, 16) & enough))
        return false;
    /* Root in a user namespace, as in a rootless container, is nobody to the driver. */
    return !read_field(proc, "self/uid_map", "", value) || strstr(value, " 4294967295");
}

Permission permission_for_counters(const char *proc)
{
    char value[LINE_BYTES];
    if (is_privileged(proc))
        return PERMISSION_GRANTED;
    if (!read_field(proc, "driver/nvidia/params", "RmProfilingAdminOnly:", value))
        return PERMISSION_UNKNOWN;
    return strtol(value, NULL, 10) == 0 ? PERMISSION_GRANTED : PERMISSION_REFUSED;
}
