#include <criterion/criterion.h>
#include <glib.h>
#include <glib/gstdio.h>

#include "gpu/agent/cuda/permission.h"

static const char *driver_version;

static Permission permission_with(const char *capabilities, const char *uid_map, const char *parameters)
{
    g_autofree char *proc = g_dir_make_tmp(NULL, NULL);
    g_autofree char *status = g_strdup_printf("CapPrm:\t000001ffffffffff\nCapEff:\t%s\n", capabilities);
    const char *files[][2] = {{"self/status", status},
                              {"self/uid_map", uid_map},
                              {"driver/nvidia/params", parameters},
                              {"driver/nvidia/version", driver_version}};
    cr_assert_eq(g_chdir(proc), 0);
    g_mkdir_with_parents("driver/nvidia", 0700);
    g_mkdir("self", 0700);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        cr_assert(!files[i][1] || g_file_set_contents(files[i][0], files[i][1], -1, NULL));

    Permission permission = permission_for_counters(proc);
    const char *made[] = {files[0][0], files[1][0], files[2][0], files[3][0], "self", "driver/nvidia", "driver", proc};
    for (size_t i = 0; i < G_N_ELEMENTS(made); i++)
        g_remove(made[i]);
    return permission;
}

Test(permission, follows_the_driver_and_real_administrators)
{
    const char *all = "000001ffffffffff", *docker = "00000000a80425fb";
    const char *host = "         0          0 4294967295\n", *rootless = "         0       1000          1\n";
    const char *closed = "ModifyDeviceFiles: 1\nRmProfilingAdminOnly: 1\n", *open = "RmProfilingAdminOnly: 0\n";
    cr_expect_eq(permission_with(all, host, closed), PERMISSION_GRANTED);
    cr_expect_eq(permission_with(docker, host, open), PERMISSION_GRANTED);
    cr_expect_eq(permission_with(docker, host, closed), PERMISSION_REFUSED);
    cr_expect_eq(permission_with(all, rootless, closed), PERMISSION_REFUSED);
    cr_expect_eq(permission_with(docker, host, NULL), PERMISSION_UNKNOWN);
}

Test(permission, perfmon_is_enough_from_driver_565)
{
    const char *perfmon = "0000004000000000", *host = "0 0 4294967295\n", *closed = "RmProfilingAdminOnly: 1\n";
    cr_expect_eq(permission_with(perfmon, host, closed), PERMISSION_REFUSED);
    driver_version = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  560.35.03  Fri Aug 16 21:39:15 UTC 2024\n";
    cr_expect_eq(permission_with(perfmon, host, closed), PERMISSION_REFUSED);
    driver_version = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  565.57.01  Release Build\n";
    cr_expect_eq(permission_with(perfmon, host, closed), PERMISSION_GRANTED);
    cr_expect_eq(permission_with(perfmon, "0 1000 1\n", closed), PERMISSION_REFUSED);
    cr_expect_eq(permission_with("00000000a80425fb", host, closed), PERMISSION_REFUSED);
}
