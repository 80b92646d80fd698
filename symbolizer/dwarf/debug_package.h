/* Takes one unit out of a .dwp package, which libdw reads only from 0.191 on. */
#pragma once
#include "symbolizer/elf/damage.h"
#include "symbolizer/elf/object_file.h"

/* The image of a .dwo file that holds the unit `id`, without the package's type units; NULL if it has no such unit. */
GByteArray *debug_package_extract(ObjectFile *package, uint64_t id, Damage *damage);
