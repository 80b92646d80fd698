/* The counted functions that share their code with others, as when a compiler or a linker merges identical functions.
 * Their calls cannot be told apart. Not thread-safe. */
#pragma once
#include "profile/builder.h"
#include "symbolizer/binary.h"

typedef GHashTable SharedCode;

SharedCode *shared_code_create(void);
void shared_code_destroy(SharedCode *shared);

/* The function at that link-time address is counted. */
void shared_code_note(SharedCode *shared, const Binary *binary, uint64_t address);

/* Adds a notice, if any counted functions share code. */
void shared_code_explain(SharedCode *shared, ProfileBuilder *builder);
