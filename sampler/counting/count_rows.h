/* The profile's call_count rows, for hooks and breakpoints alike. */
#pragma once
#include "sampler/sink/sample_sink.h"

/* The Mapping in one line of the maps of `pid`. Its `end` is 0 unless the line is executable. */
Mapping count_rows_mapping(const SamplerOutput *output, uint32_t pid, const char *line, size_t size);

/* The frame of the call that returns to `return_pc`, as a stack would have it. `mapping` may be NULL. */
ProfileId count_rows_caller(ProfileBuilder *builder, const Mapping *mapping, uint64_t return_pc);

/* Adds the count and flags of `row` to the profile's row that has the same keys. */
void count_rows_add(ProfileBuilder *builder, CallCountRow row);

/* Marks as incomplete the rows that breakpoints made, or else those of hooks, in `binary` or, for NULL, in all. */
void count_rows_mark_incomplete(ProfileBuilder *builder, bool of_breakpoints, const Binary *binary);
