/* The source of a kernel that an OpenCL driver compiled from a string. Its debug information names a temporary file,
 * which is gone, so its lines are taken from the string. */
#pragma once
#include "profile/builder.h"
#include "symbolizer/names/code_location.h"

typedef struct KernelSource KernelSource;

/* `text` is NULL or empty if it is not known. */
KernelSource *kernel_source_create(GBytes *text);
void kernel_source_destroy(KernelSource *source);

/* Replaces the temporary file with the .cl file of the same text, in the working folder or one below it, or else with
 * a name such as <source 3fa2c1>. The names last as long as `source`. */
void kernel_source_rename(KernelSource *source, CodeLocation *location);

/* As source_file_keep_line, for any file of the kernel's. */
void kernel_source_keep_line(const KernelSource *source, ProfileBuilder *builder, ProfileId file, uint32_t line);
