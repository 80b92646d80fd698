/* Finds the very file that a process has mapped, once for all processes, and gives it a module row.
 * Files stay open, so they can be named after they are deleted. Not thread-safe. */
#pragma once
#include "profile/builder.h"
#include "symbolizer/binary.h"
#include "symbolizer/namer.h"

#define FEW_DESCRIPTORS_NOTICE "gpprof ran short of descriptors, so names and callers may be missing: raise ulimit -n."

typedef struct BinaryCache BinaryCache;

typedef struct {
    uint32_t pid;
    const char *path;     /* As that process sees it, or "[vdso]". */
    const char *build_id; /* In hexadecimal; NULL if not known. */
    uint64_t inode;       /* 0 if not known. */
    uint64_t time_ns;     /* When it was mapped, by CLOCK_MONOTONIC; 0 if not known. */
} MappedFile;

/* Each file that is found is also given to `namer`. */
BinaryCache *binary_cache_create(ProfileBuilder *builder, Namer *namer);
void binary_cache_destroy(BinaryCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BinaryCache, binary_cache_destroy)

Namer *binary_cache_namer(const BinaryCache *cache);

/* Every Binary so far, borrowed. */
const GPtrArray *binary_cache_all(const BinaryCache *cache);

/* Looks for files in `folder` alone, by base name: for records that were made on another machine. */
void binary_cache_use_folder(BinaryCache *cache, const char *folder);

/* Never NULL: where only another build is to be found, the binary has no file. It lives as long as the cache. */
Binary *binary_cache_get(BinaryCache *cache, const MappedFile *file);
