/* Machine code for tests, from hexadecimal that the assembler gave for the text beside it. */
#pragma once
#include <criterion/criterion.h>
#include <glib.h>

#include "base/isa/machine.h"

#define X86 MACHINE_X86_64
#define A64 MACHINE_AARCH64

typedef struct {
    uint8_t bytes[64];
    size_t size;
} Code;

static inline Code code_from_hex(const char *hex)
{
    Code code = {0};
    for (; *hex; hex += 2)
        code.bytes[code.size++] = g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
    return code;
}
