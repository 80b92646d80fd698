/* Tells the arrivals that are calls of a source function from those that only its compiler made. Addresses are
 * link-time ones. Not thread-safe. */
#pragma once
#include "sampler/counting/code_symbols.h"

typedef GHashTable EntryKinds;

EntryKinds *entry_kinds_create(void);
void entry_kinds_destroy(EntryKinds *kinds);

EntryKind entry_kinds_find(EntryKinds *kinds, const Binary *binary, uint64_t address);

/* Whether `from` is in one variant of a C++ constructor or destructor, and `to` in another that does its work, as the
 * destructor that `delete` calls leaves all but the freeing to the plain one. */
bool entry_kinds_is_delegation(EntryKinds *kinds, const Binary *binary, uint64_t from, uint64_t to);
