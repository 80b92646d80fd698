#include "base/system/processor_name.h"

#include <glib.h>
#include <stdio.h>
#include <sys/prctl.h>

/* Line by line, since the whole file is slow to make on a large machine. */
static char *first_value(const char *key)
{
    char line[256], *value = NULL;
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !value && fgets(line, sizeof line, file) && line[0] != '\n')
        if (g_str_has_prefix(line, key) && strchr(line, ':'))
            value = g_strdup(g_strstrip(strchr(line, ':') + 1));
    if (file)
        fclose(file);
    return value;
}

/* Arm processors give numbers alone. The cores of Grace, the Jetsons and the common servers are named. */
static char *arm_core_name(void)
{
    static const char *const cores[][3] = {{"0x41", "0xd07", "Arm Cortex-A57"},  {"0x41", "0xd0c", "Arm Neoverse N1"},
                                           {"0x41", "0xd40", "Arm Neoverse V1"}, {"0x41", "0xd42", "Arm Cortex-A78AE"},
                                           {"0x41", "0xd49", "Arm Neoverse N2"}, {"0x41", "0xd4f", "Arm Neoverse V2"},
                                           {"0x46", "0x001", "Fujitsu A64FX"},   {"0x4e", "0x004", "NVIDIA Carmel"}};
    g_autofree char *implementer = first_value("CPU implementer"), *part = first_value("CPU part");
    if (!implementer || !part)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
        if (g_str_equal(implementer, cores[i][0]) && g_str_equal(part, cores[i][1]))
            return g_strdup(cores[i][2]);
    return g_strdup_printf("AArch64 part %s by %s", part, implementer);
}

unsigned processor_sve_bits(void)
{
    int length = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    return length > 0 ? 8 * (length & PR_SVE_VL_LEN_MASK) : 0;
}

char *processor_name(void)
{
    g_autofree char *name = first_value("model name");
    if (!name)
        name = arm_core_name();
    unsigned sve_bits = name ? processor_sve_bits() : 0;
    return sve_bits ? g_strdup_printf("%s, %u-bit SVE", name, sve_bits) : g_steal_pointer(&name);
}
