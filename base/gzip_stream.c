#include "base/gzip_stream.h"

#include <glib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };

struct GzipStream {
    z_stream zlib;
    FILE *out;
    Bytef packed[1 << 16];
};

GzipStream *gzip_stream_open(FILE *out)
{
    GzipStream *stream = g_new0(GzipStream, 1);
    stream->out = out;
    if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        g_error("out of memory");
    return stream;
}

static void compress_input(GzipStream *stream, int flush)
{
    do {
        stream->zlib.next_out = stream->packed;
        stream->zlib.avail_out = sizeof stream->packed;
        deflate(&stream->zlib, flush);
        fwrite(stream->packed, 1, sizeof stream->packed - stream->zlib.avail_out, stream->out);
    } while (stream->zlib.avail_out == 0);
}

void gzip_stream_write(GzipStream *stream, const void *bytes, size_t size)
{
    stream->zlib.next_in = bytes;
    stream->zlib.avail_in = size;
    compress_input(stream, Z_NO_FLUSH);
}

void gzip_stream_close(GzipStream *stream)
{
    compress_input(stream, Z_FINISH);
    deflateEnd(&stream->zlib);
    g_free(stream);
}
