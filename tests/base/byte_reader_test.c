#include "base/byte_reader.h"

#include <criterion/criterion.h>

#define READER(literal) ((ByteReader){.next = (const uint8_t *)(literal), .left = sizeof(literal) - 1})

Test(byte_reader, reads_numbers_and_strings_in_order)
{
    ByteReader reader = READER("\x34\x12\xac\x02\xd4\x7d"
                               "name\0");
    cr_expect_eq(byte_reader_unsigned(&reader, 2), 0x1234);
    cr_expect_eq(byte_reader_uleb128(&reader), 300);
    cr_expect_eq((int64_t)byte_reader_leb128(&reader, true), -300);
    cr_expect_str_eq(byte_reader_string(&reader), "name");
    cr_expect(reader.left == 0 && !reader.failed);
}

Test(byte_reader, failure_yields_nothing_and_lasts)
{
    ByteReader reader = READER("\x01\x02\x03");
    cr_expect_eq(byte_reader_unsigned(&reader, 4), 0);
    cr_expect_eq(byte_reader_unsigned(&reader, 1), 0);
    cr_expect(byte_reader_take(&reader, 0).failed);
    cr_expect(byte_reader_from(READER("abc"), UINT64_MAX).failed);
}

Test(byte_reader, rejects_values_that_do_not_end)
{
    ByteReader string = READER("abc"), cut = READER("\x81"),
               endless = READER("\x81\x81\x81\x81\x81\x81\x81\x81\x81\x81\x01");
    cr_expect_str_empty(byte_reader_string(&string));
    cr_expect_eq(byte_reader_uleb128(&cut), 0);
    cr_expect_eq(byte_reader_uleb128(&endless), 0);
    cr_expect(string.failed && cut.failed && endless.failed);
}
