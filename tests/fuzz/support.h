/* What the libFuzzer targets share. They run in a scratch folder of their own. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* A new descriptor for a file that holds `data`. */
int input_as_fd(const uint8_t *data, size_t size);

/* Changes a few bytes and moves none, since offsets hold these formats together. In an ELF file each section is
 * equally likely to be hit, however small. Now and then it cuts the input short instead. */
size_t input_mutate_in_place(uint8_t *data, size_t size, unsigned seed);

/* A few hundred addresses, spread over the executable sections of an ELF file. With `by_section` they are numbered as
 * a cubin's are. */
GArray *input_code_addresses(const uint8_t *data, size_t size, bool by_section);

/* Reads all of `text`, which may be NULL, so that the sanitizer checks it. */
void text_touch(const char *text);
