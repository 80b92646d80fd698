/* Where a command writes its result: the file of -o, or standard output if that `path` is NULL. A file that cannot be
 * written whole is not left behind. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

/* False after a message if `path` is the file `input`, under whatever name. */
bool result_stream_spares(const char *path, const char *input);

/* NULL after a message. One is open at a time, and `path` must last as long. */
FILE *result_stream_open(const char *path);

/* False if anything failed to be written, after a message unless the reader has merely left. `what` names the result.
 * Standard output is only flushed. */
bool result_stream_close(FILE *out, const char *path, const char *what);

/* Removes the file that is open, if any, for a process that is about to end without flushing. It allocates nothing. */
void result_stream_abandon(void);
