#include "symbolizer/gmon/file.h"

#include "base/byte_reader.h"

enum { VERSION = 1, SPARE_HEADER_BYTES = 12, DIMENSION_BYTES = 15, BIN_BYTES = 2 };
enum { TAG_HISTOGRAM, TAG_ARC, TAG_BLOCK_COUNTS };
enum { MAX_RATE_HZ = 1000000000, MAX_SECONDS = 1 << 30 };

typedef struct {
    GmonRecords *records;
    ByteReader bytes;
    size_t address_size;
    uint64_t code_end;
} Parser;

GmonRecords gmon_records_create(void)
{
    return (GmonRecords){.bins = g_array_new(FALSE, FALSE, sizeof(GmonBin)),
                         .arcs = g_array_new(FALSE, FALSE, sizeof(GmonArc))};
}

void gmon_records_clear(GmonRecords *records)
{
    g_array_unref(records->bins);
    g_array_unref(records->arcs);
}

static uint64_t read_address(Parser *parser)
{
    return byte_reader_unsigned(&parser->bytes, parser->address_size);
}

/* The edges are rounded as gprof rounds them, so that a bin across two functions is divided alike. */
static void add_bins(GmonRecords *records, ByteReader counts, uint64_t start, uint64_t end)
{
    uint64_t bins = counts.left / BIN_BYTES, first = start / GMON_UNIT, units = (end - start) / GMON_UNIT;
    for (uint64_t i = 0; i < bins; i++) {
        uint64_t low = (unsigned __int128)units * i / bins, high = (unsigned __int128)units * (i + 1) / bins;
        GmonBin bin = {(first + low) * GMON_UNIT, (first + MAX(high, low + 1)) * GMON_UNIT,
                       byte_reader_unsigned(&counts, BIN_BYTES)};
        records->samples += bin.samples;
        if (bin.samples)
            g_array_append_val(records->bins, bin);
    }
}

/* These return what is wrong, or NULL. The caller checks whether the bytes ran out. */

static const char *read_histogram(Parser *parser)
{
    GmonRecords *records = parser->records;
    uint64_t start = read_address(parser), end = read_address(parser);
    uint64_t bins = byte_reader_unsigned(&parser->bytes, 4), rate_hz = byte_reader_unsigned(&parser->bytes, 4);
    byte_reader_take(&parser->bytes, DIMENSION_BYTES);
    uint64_t dimension = byte_reader_unsigned(&parser->bytes, 1);
    if (parser->bytes.failed)
        return NULL;
    if (end <= start || end > INT64_MAX || rate_hz == 0 || rate_hz > MAX_RATE_HZ || dimension != 's')
        return "its histogram is damaged, is not of seconds, or is of a program with another word size";
    if (records->rate_hz && records->rate_hz != rate_hz)
        return "its sampling rate differs from that of the files before it";
    records->rate_hz = rate_hz;
    parser->code_end = MAX(parser->code_end, end);
    add_bins(records, byte_reader_take(&parser->bytes, bins * BIN_BYTES), start, end);
    return records->samples / rate_hz >= MAX_SECONDS ? "its times are impossibly large" : NULL;
}

static const char *read_record(Parser *parser)
{
    uint64_t tag = byte_reader_unsigned(&parser->bytes, 1);
    if (tag == TAG_HISTOGRAM)
        return read_histogram(parser);
    if (tag == TAG_ARC) {
        GmonArc arc;
        arc.from = read_address(parser);
        arc.to = read_address(parser);
        arc.count = byte_reader_unsigned(&parser->bytes, 4);
        if (arc.count)
            g_array_append_val(parser->records->arcs, arc);
    } else if (tag == TAG_BLOCK_COUNTS) {
        byte_reader_take(&parser->bytes, byte_reader_unsigned(&parser->bytes, 4) * 2 * parser->address_size);
    }
    return tag > TAG_BLOCK_COUNTS ? "it has a record of an unknown kind" : NULL;
}

static const char *read_file(Parser *parser)
{
    if (parser->bytes.left == 0)
        return "it is empty";
    ByteReader magic = byte_reader_take(&parser->bytes, strlen(GMON_MAGIC));
    if (magic.failed || memcmp(magic.next, GMON_MAGIC, magic.left) != 0)
        return "it is not a gmon.out file";
    uint64_t version = byte_reader_unsigned(&parser->bytes, 4);
    byte_reader_take(&parser->bytes, SPARE_HEADER_BYTES);
    if (!parser->bytes.failed && version != VERSION)
        return "it is of an unknown version, or from a big-endian machine";
    bool is_bare = parser->bytes.left == 0;
    while (parser->bytes.left > 0) {
        const char *fault = read_record(parser);
        if (fault)
            return fault;
    }
    if (parser->bytes.failed || is_bare)
        return "it is truncated";
    if (parser->code_end && parser->records->code_end && parser->code_end != parser->records->code_end)
        return "it is from another program, or another build, than the files before it";
    parser->records->code_end = MAX(parser->records->code_end, parser->code_end);
    return NULL;
}

bool gmon_records_add(GmonRecords *records, const uint8_t *bytes, size_t size, size_t address_size, GError **error)
{
    const char *fault = read_file(&(Parser){records, {bytes, size, false}, address_size, 0});
    if (fault)
        g_set_error_literal(error, GMON_ERROR, 0, fault);
    return !fault;
}
