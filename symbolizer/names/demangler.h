/* libiberty's demanglers, which a crafted symbol can crash or keep searching for ever. Where there is a nursery they
 * therefore run in a worker process. The namer's worker has no nursery and runs them itself: it leaves a symbol mangled
 * once that has taken 0.2 s, and goes on. Thread-safe. */
#pragma once
#include <glib.h>

typedef enum {
    DEMANGLE_CPP_NAME,
    DEMANGLE_CPP_DECLARATION, /* With the return type and parameters. */
    DEMANGLE_CPP_PREFIX,      /* As a declaration, for a guess at where a symbol ends. A long guess is refused. */
    DEMANGLE_RUST,
} Demangling;

/* NULL if `symbol` is not of that kind, or has to be given up. The caller frees it. */
char *demangle(Demangling kind, const char *symbol);

/* Spares later calls for these symbols an exchange with the worker each. */
void demangle_ahead(Demangling kind, const GPtrArray *symbols);
