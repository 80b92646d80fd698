/* Symbols of every awkward kind. */
#include <stdlib.h>

int __internal_name(const char *text)
{
    return text && getenv(text);
}
extern __typeof__(__internal_name) public_name __attribute__((weak, alias("__internal_name")));

__asm__(".text\n"
        ".globl unsized, sized\n"
        "unsized:\n"
        ".cfi_startproc\n"
        ".skip 16\n"
        ".cfi_endproc\n"
        ".type sized, %function\n"
        "sized:\n"
        ".skip 16\n"
        ".size sized, 16\n"
        /* sized + 16: in the unwind table only. */
        ".cfi_startproc\n"
        ".skip 16\n"
        ".cfi_endproc\n"
        /* sized + 32: known to nothing. */
        ".skip 16\n");
