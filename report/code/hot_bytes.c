#include "report/code/hot_bytes.h"

Machine hot_bytes_machine(const Profile *profile)
{
    const char *system = profile_count(profile, TABLE_RUN) ? profile_run(profile)->system : NULL;
    if (system && g_str_has_suffix(system, "aarch64"))
        return MACHINE_AARCH64;
    return system && g_str_has_suffix(system, "x86_64") ? MACHINE_X86_64 : MACHINE_UNKNOWN;
}

HotBytes hot_bytes_read(const InstructionRow *instruction)
{
    HotBytes code = {0};
    for (const char *hex = instruction->hex;
         hex && code.size < MOST_HOT_BYTES && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2)
        code.bytes[code.size++] = g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
    return code;
}
