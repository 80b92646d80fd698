/* The kinds of entry to a function: a call in the source, or a transfer that only the compiler made. Addresses are
 * link-time addresses. Not thread-safe. */
#pragma once
#include "sampler/counting/code_symbols.h"

typedef GHashTable EntryKinds;

EntryKinds *entry_kinds_create(void);
void entry_kinds_destroy(EntryKinds *kinds);

EntryKind entry_kinds_find(EntryKinds *kinds, const Binary *binary, uint64_t address);

/* Whether `from` is in one variant of a C++ constructor or destructor, and `to` in another variant that does its work,
 * as the destructor that `delete` calls leaves all but the freeing to the plain destructor. */
bool entry_kinds_is_delegation(EntryKinds *kinds, const Binary *binary, uint64_t from, uint64_t to);
