/* A writer that compresses into a stream, as gzip(1) does. The caller checks the stream for errors. */
#pragma once
#include <stdio.h>

typedef struct GzipStream GzipStream;

GzipStream *gzip_stream_open(FILE *out);
void gzip_stream_write(GzipStream *stream, const void *bytes, size_t size);

/* Flushes and frees `stream`; `out` stays open. */
void gzip_stream_close(GzipStream *stream);
