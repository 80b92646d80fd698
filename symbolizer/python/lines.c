#include "symbolizer/python/lines.h"

enum { NO_LINE_STEP = -128, INSTRUCTION_BYTES = 2 };
enum { FIRST_ONE_LINE_FORM = 10, FORM_WITHOUT_COLUMNS = 13, LONG_FORM, FORM_WITHOUT_LINE };
enum { STARTS_ENTRY = 0x80, NUMBER_GOES_ON = 0x40, NUMBER_BITS = 6, MOST_NUMBER_BITS = 36 };

typedef struct {
    const uint8_t *next, *end;
    int64_t line;
} Table;

/* 3.9: each pair steps to where a new line starts, and to that line. */
static int64_t find_by_starts(Table table, int64_t offset)
{
    for (; table.end - table.next >= 2 && (offset -= table.next[0]) >= 0; table.next += 2)
        table.line += (int8_t)table.next[1];
    return table.line;
}

/* 3.10: each pair is the length of a range, and the step to its line. */
static int64_t find_by_ranges(Table table, int64_t offset)
{
    for (; table.end - table.next >= 2; table.next += 2) {
        int8_t step = (int8_t)table.next[1];
        table.line += step == NO_LINE_STEP ? 0 : step;
        if ((offset -= table.next[0]) < 0)
            return step == NO_LINE_STEP ? 0 : table.line;
    }
    return 0;
}

static int64_t take_signed(Table *table)
{
    int64_t number = 0;
    for (int shift = 0; table->next < table->end && shift < MOST_NUMBER_BITS; shift += NUMBER_BITS) {
        uint8_t byte = *table->next++;
        number |= (int64_t)(byte % NUMBER_GOES_ON) << shift;
        if (!(byte & NUMBER_GOES_ON))
            break;
    }
    return number % 2 ? -(number / 2) : number / 2;
}

/* From 3.11: an entry's first byte has its form and its count of instructions. Its columns are passed over. */
static int64_t find_by_locations(Table table, int64_t offset)
{
    while (table.next < table.end) {
        uint8_t head = *table.next++;
        if (!(head & STARTS_ENTRY))
            continue;
        int form = head / 8 % 16;
        if (form == FORM_WITHOUT_COLUMNS || form == LONG_FORM)
            table.line += take_signed(&table);
        else if (form >= FIRST_ONE_LINE_FORM && form < FORM_WITHOUT_COLUMNS)
            table.line += form - FIRST_ONE_LINE_FORM;
        if ((offset -= (int64_t)(head % 8 + 1) * INSTRUCTION_BYTES) < 0)
            return form == FORM_WITHOUT_LINE ? 0 : table.line;
    }
    return 0;
}

uint32_t python_line_at(const PythonCode *code, unsigned minor, int64_t offset)
{
    const uint8_t *start = code->parts + code->sizes[PYTHON_CODE_NAME] + code->sizes[PYTHON_CODE_FILE];
    Table table = {start, start + code->sizes[PYTHON_CODE_LINES], code->first_line};
    int64_t line = offset < 0    ? table.line
                   : minor <= 9  ? find_by_starts(table, offset)
                   : minor == 10 ? find_by_ranges(table, offset)
                                 : find_by_locations(table, offset);
    return line > 0 && line <= INT32_MAX ? line : 0;
}
