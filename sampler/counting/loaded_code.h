/* Which binaries ran without one of gpprof's libraries, and so went uncounted. Not thread-safe. */
#pragma once
#include "symbolizer/binary.h"

#define LOAD_LIBRARY "libgpprof-count-loads.so"

typedef struct LoadedCode LoadedCode;

LoadedCode *loaded_code_create(const char *library);
void loaded_code_destroy(LoadedCode *code);

/* Takes the arguments of a CodeWatcher: `binary` is NULL for an exec. */
void loaded_code_note(LoadedCode *code, uint32_t pid, Binary *binary);

/* Once the program has ended: the set of Binaries that some process had without the library. Borrowed. */
GHashTable *loaded_code_uncounted(LoadedCode *code);
/* The set of all Binaries that ran, with the library or without. Borrowed. */
GHashTable *loaded_code_all(const LoadedCode *code);
