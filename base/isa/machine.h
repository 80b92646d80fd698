/* The processors whose code can be decoded. Every decoder runs on any host. */
#pragma once
#include <elf.h>

typedef enum { MACHINE_UNKNOWN, MACHINE_X86_64, MACHINE_AARCH64 } Machine;

static inline Machine machine_from_elf(unsigned e_machine)
{
    return e_machine == EM_X86_64 ? MACHINE_X86_64 : e_machine == EM_AARCH64 ? MACHINE_AARCH64 : MACHINE_UNKNOWN;
}
