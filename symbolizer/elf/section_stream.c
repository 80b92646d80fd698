#include "symbolizer/elf/section_stream.h"

#include <isa-l/igzip_lib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/byte_reader.h"

enum {
    COMPRESSION_NONE = 0,
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks. */
    INPUT_BYTES = 128 * 1024,
    STEP_BYTES = 256 * 1024,
    BLOCK_BYTES = 16 * 1024,
    HUGE_PAGE_BYTES = 2 << 20,
    /* No input yields more, so a larger claim is false. */
    ZLIB_RATIO_LIMIT = 1032,
    ZSTD_RATIO_LIMIT = ZSTD_BLOCKSIZE_MAX / 4,
};

typedef struct {
    struct inflate_state zlib;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer input; /* Over `packed`. */
    bool at_end;         /* Of the compressed data, or in zstd of one of its frames. */
    uint8_t packed[INPUT_BYTES];
} Inflater;

struct SectionStream {
    ObjectFile *file;
    uint64_t offset, left; /* Of the bytes that are still to be read from the file. */
    uint8_t *bytes;
    size_t size;

    uint8_t *has_block; /* For plain contents, or else NULL. */
    Inflater *inflater; /* NULL once all is inflated, or on damage. */
    size_t inflated;
};

static bool file_read(const ObjectFile *file, uint64_t offset, uint8_t *bytes, size_t size)
{
    if (file->image) {
        memcpy(bytes, (const char *)g_bytes_get_data(file->image, NULL) + offset, size);
        return true;
    }
    /* One call reads 2 GB at most. */
    for (ssize_t done = 0, count; (size_t)done < size; done += count)
        if ((count = pread(file->fd, bytes + done, size - done, (off_t)offset + done)) <= 0)
            return false;
    return !object_file_was_rewritten(file);
}

static bool file_take(SectionStream *stream, void *bytes, size_t size)
{
    if (size > stream->left || !file_read(stream->file, stream->offset, bytes, size))
        return false;
    stream->offset += size;
    stream->left -= size;
    return true;
}

/* Sets the size. Returns the kind of compression, or -1. */
static int prefix_read(SectionStream *stream, const GElf_Shdr *header, bool is_gnu_style)
{
    uint8_t prefix[sizeof(Elf64_Chdr)];
    if (is_gnu_style) {
        uint64_t size;
        if (!file_take(stream, prefix, 4) || memcmp(prefix, "ZLIB", 4) != 0 || !file_take(stream, &size, sizeof size))
            return -1;
        stream->size = GUINT64_FROM_BE(size);
        return ELFCOMPRESS_ZLIB;
    }
    stream->size = header->sh_size;
    if (!(header->sh_flags & SHF_COMPRESSED))
        return COMPRESSION_NONE;
    size_t word = stream->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    ByteReader fields = {.next = prefix, .left = 3 * word};
    if (!file_take(stream, prefix, fields.left))
        return -1;
    uint32_t type = byte_reader_unsigned(&fields, word);
    stream->size = byte_reader_unsigned(&fields, word);
    return type == ELFCOMPRESS_ZLIB || type == COMPRESSION_ZSTD ? (int)type : -1;
}

static Inflater *inflater_create(int compression)
{
    Inflater *inflater = g_new(Inflater, 1);
    inflater->input = (ZSTD_inBuffer){.src = inflater->packed};
    inflater->at_end = false;
    inflater->zstd = compression == COMPRESSION_ZSTD ? ZSTD_createDCtx() : NULL;
    isal_inflate_init(&inflater->zlib);
    inflater->zlib.crc_flag = ISAL_ZLIB;
    return inflater;
}

static void inflater_destroy(Inflater *inflater)
{
    ZSTD_freeDCtx(inflater->zstd);
    g_free(inflater);
}

/* Faults on small pages would cost a third as much as inflating. */
static void huge_pages_request(uint8_t *bytes, size_t size)
{
    size_t skipped = -(uintptr_t)bytes % HUGE_PAGE_BYTES;
    if (size >= skipped + HUGE_PAGE_BYTES)
        madvise(bytes + skipped, (size - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

SectionStream *section_stream_open(ObjectFile *file, const GElf_Shdr *header, bool is_gnu_style)
{
    uint64_t file_size = file->image ? g_bytes_get_size(file->image) : (uint64_t)file->status.st_size;
    if (header->sh_offset > file_size || header->sh_size > file_size - header->sh_offset)
        return NULL;
    SectionStream stream = {.file = file, .offset = header->sh_offset, .left = header->sh_size};
    int compression = prefix_read(&stream, header, is_gnu_style);
    size_t ratio_limit = compression == COMPRESSION_ZSTD ? ZSTD_RATIO_LIMIT : ZLIB_RATIO_LIMIT;
    if (compression < 0 || !stream.size || stream.size / ratio_limit > stream.left ||
        !(stream.bytes = g_try_malloc0(stream.size + SECTION_STREAM_PADDING)))
        return NULL;
    if (compression == COMPRESSION_NONE) {
        stream.has_block = g_malloc0(stream.size / BLOCK_BYTES + 1);
    } else {
        stream.inflater = inflater_create(compression);
        huge_pages_request(stream.bytes, stream.size);
    }
    return g_memdup2(&stream, sizeof stream);
}

void section_stream_destroy(SectionStream *stream)
{
    if (!stream)
        return;
    g_clear_pointer(&stream->inflater, inflater_destroy);
    g_free(stream->has_block);
    g_free(stream->bytes);
    g_free(stream);
}

uint8_t *section_stream_bytes(const SectionStream *stream, size_t *size)
{
    *size = stream->size;
    return stream->bytes;
}

static bool inflater_run(Inflater *inflater, ZSTD_outBuffer *output)
{
    ZSTD_inBuffer *input = &inflater->input;
    if (inflater->zstd) {
        size_t status = ZSTD_decompressStream(inflater->zstd, output, input);
        inflater->at_end = status == 0;
        return !ZSTD_isError(status);
    }
    struct inflate_state *zlib = &inflater->zlib;
    zlib->next_in = inflater->packed + input->pos;
    zlib->avail_in = input->size - input->pos;
    zlib->next_out = (uint8_t *)output->dst + output->pos;
    zlib->avail_out = output->size - output->pos;
    int status = isal_inflate(zlib);
    input->pos = input->size - zlib->avail_in;
    output->pos = output->size - zlib->avail_out;
    inflater->at_end = zlib->block_state == ISAL_BLOCK_FINISH;
    return status == ISAL_DECOMP_OK;
}

/* The last step goes on to the checksum. */
static bool step_inflate(SectionStream *stream)
{
    Inflater *inflater = stream->inflater;
    ZSTD_inBuffer *input = &inflater->input;
    ZSTD_outBuffer output = {stream->bytes + stream->inflated, MIN(stream->size - stream->inflated, STEP_BYTES), 0};
    bool is_last = stream->inflated + output.size == stream->size;
    for (;;) {
        if (input->pos == input->size) {
            *input = (ZSTD_inBuffer){.src = inflater->packed, .size = MIN(stream->left, INPUT_BYTES)};
            if (!file_take(stream, inflater->packed, input->size))
                return false;
        }
        size_t before = input->pos + output.pos;
        if (!inflater_run(inflater, &output))
            return false;
        if (output.pos == output.size && (!is_last || inflater->at_end))
            break;
        if (input->pos + output.pos == before)
            return false;
    }
    stream->inflated += output.size;
    return true;
}

static bool blocks_read(SectionStream *stream, size_t first, size_t limit)
{
    for (uint8_t *missing; (missing = memchr(stream->has_block + first, false, limit - first));) {
        first = missing - stream->has_block;
        const uint8_t *present = memchr(missing, true, limit - first);
        size_t count = present ? (size_t)(present - missing) : limit - first;
        size_t start = first * BLOCK_BYTES, size = MIN(count * BLOCK_BYTES, stream->size - start);
        huge_pages_request(stream->bytes + start, size);
        if (!file_read(stream->file, stream->offset + start, stream->bytes + start, size))
            return false;
        memset(missing, true, count);
    }
    return true;
}

bool section_stream_reach(SectionStream *stream, uint64_t start, uint64_t size)
{
    start = MIN(start, stream->size);
    size_t end = start + MIN(size, stream->size - start);
    if (stream->has_block)
        return blocks_read(stream, start / BLOCK_BYTES, (end + BLOCK_BYTES - 1) / BLOCK_BYTES);
    if (end < stream->size && stream->inflated < stream->size && !object_file_is_intact(stream->file))
        end = stream->size;
    while (stream->inflated < end && stream->inflater)
        if (!step_inflate(stream) || stream->inflated == stream->size)
            g_clear_pointer(&stream->inflater, inflater_destroy);
    return stream->inflated >= end;
}
