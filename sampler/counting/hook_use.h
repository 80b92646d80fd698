/* Whether code calls the hooks of -pg or -finstrument-functions. */
#pragma once
#include <libelf.h>
#include <stdbool.h>

typedef enum {
    HOOKS_UNUSED,
    HOOKS_IMPORTED,
    HOOKS_LINKED_IN, /* A static program, whose hooks cannot be replaced. */
} HookUse;

/* `elf` may be NULL. */
HookUse hook_use_of(Elf *elf);
