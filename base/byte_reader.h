/* A cursor over untrusted little-endian bytes, which it borrows. A read that does not fit sets `failed`, empties the
 * reader and yields zero or "", so callers may check once after several reads. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} ByteReader;

static inline void byte_reader_fail(ByteReader *reader)
{
    *reader = (ByteReader){.failed = true};
}

/* Consumes `size` bytes and returns a reader over them alone. */
static inline ByteReader byte_reader_take(ByteReader *reader, uint64_t size)
{
    if (size > reader->left)
        byte_reader_fail(reader);
    if (!reader->next)
        return *reader;
    ByteReader part = {.next = reader->next, .left = size};
    reader->next += size;
    reader->left -= size;
    return part;
}

/* A reader over what follows the first `offset` bytes. */
static inline ByteReader byte_reader_from(ByteReader reader, uint64_t offset)
{
    byte_reader_take(&reader, offset);
    return reader;
}

/* `size` is at most 8. */
static inline uint64_t byte_reader_unsigned(ByteReader *reader, size_t size)
{
    ByteReader bytes = byte_reader_take(reader, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.left; i++)
        value |= (uint64_t)bytes.next[i] << (8 * i);
    return value;
}

/* `size` is from 1 to 8. The result is in two's complement. */
static inline uint64_t byte_reader_signed(ByteReader *reader, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (byte_reader_unsigned(reader, size) ^ sign) - sign;
}

/* A negative number comes back in two's complement, ready for wrapping addition. */
static inline uint64_t byte_reader_leb128(ByteReader *reader, bool is_signed)
{
    uint64_t value = 0;
    if (!is_signed && reader->left && *reader->next < 0x80) {
        reader->left--;
        return *reader->next++;
    }
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = byte_reader_unsigned(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return reader->failed ? 0 : value;
    }
    byte_reader_fail(reader);
    return 0;
}

static inline uint64_t byte_reader_uleb128(ByteReader *reader)
{
    return byte_reader_leb128(reader, false);
}

static inline const char *byte_reader_string(ByteReader *reader)
{
    const uint8_t *end = reader->next ? memchr(reader->next, '\0', reader->left) : NULL;
    if (!end) {
        byte_reader_fail(reader);
        return "";
    }
    const char *string = (const char *)reader->next;
    byte_reader_take(reader, end - reader->next + 1);
    return string;
}
