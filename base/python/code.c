#include "base/python/code.h"

enum { MOST_TEXT_BYTES = 2048, MOST_LINE_BYTES = 28 << 10 };
enum { TEXT_WIDTH_BITS = 7, TEXT_IS_COMPACT = 8, TEXT_IS_ASCII = 16 };

typedef struct {
    uint64_t address, size;
    uint8_t width;
} Part;

/* The width is 0 if there is no string. An instance of a subclass of str keeps its text elsewhere, and reads as empty.
 */
static Part find_text(const PythonLayout *layout, PythonMemory *memory, uint64_t text)
{
    uint64_t state = python_int(memory, text, layout->text_state) >> layout->text_kind_shift;
    uint64_t length = python_word(memory, text, layout->text_length), width = state & TEXT_WIDTH_BITS;
    if ((width != 1 && width != 2 && width != 4) || length > UINT32_MAX)
        return (Part){0};
    uint64_t size = state & TEXT_IS_COMPACT ? length * width : 0;
    return (Part){text + (state & TEXT_IS_ASCII ? layout->text_ascii_data : layout->text_compact_data),
                  size < MOST_TEXT_BYTES ? size : MOST_TEXT_BYTES, width};
}

typedef enum { DESCRIBED, NO_ROOM, NO_CODE } Outcome;

static Outcome describe(const PythonInterpreter *python, PythonMemory *memory, uint64_t address, PythonCode *code,
                        size_t room)
{
    const PythonLayout *layout = &python->layout;
    if (python_word(memory, address, layout->object_type) != python->symbols.code_type)
        return NO_CODE;
    uint64_t lines = python_word(memory, address, layout->code_lines);
    uint64_t line_bytes = python_word(memory, lines, layout->bytes_size);
    Part name = find_text(layout, memory, python_word(memory, address, layout->code_name));
    Part file = find_text(layout, memory, python_word(memory, address, layout->code_file));
    Part table = {lines + layout->bytes_data, line_bytes <= MOST_LINE_BYTES ? line_bytes : 0, 1};
    if (!name.width || !file.width || line_bytes > UINT32_MAX)
        return NO_CODE;
    if (sizeof *code + name.size + file.size + table.size > room)
        return NO_ROOM;
    *code = (PythonCode){.address = address,
                         .first_line = python_int(memory, address, layout->code_first_line),
                         .sizes = {name.size, file.size, table.size},
                         .widths = {name.width, file.width}};
    return python_read(memory, name.address, code->parts, name.size) &&
                   python_read(memory, file.address, code->parts + name.size, file.size) &&
                   python_read(memory, table.address, code->parts + name.size + file.size, table.size)
               ? DESCRIBED
               : NO_CODE;
}

static bool comes_earlier(const PythonStack *stack, uint32_t index)
{
    for (uint32_t i = index; i-- > 0;)
        if (stack->frames[i].code == stack->frames[index].code)
            return true;
    return false;
}

size_t python_stack_describe(const PythonInterpreter *python, PythonMemory *memory, PythonCodeTest *is_known,
                             PythonStack *stack, size_t capacity)
{
    size_t size = python_stack_bytes(stack->count);
    for (uint32_t i = 0; i < stack->count; i++) {
        uint64_t address = stack->frames[i].code;
        if ((is_known && is_known(address)) || comes_earlier(stack, i))
            continue;
        PythonCode *code = (PythonCode *)((char *)stack + size);
        Outcome outcome = describe(python, memory, address, code, capacity - size);
        if (outcome != DESCRIBED) {
            stack->is_cut = true;
            stack->count = outcome == NO_ROOM ? i : 0;
            return python_stack_describe(python, memory, is_known, stack, capacity);
        }
        size += python_code_bytes(code);
    }
    return size;
}

int python_code_has_name(const PythonInterpreter *python, PythonMemory *memory, uint64_t address, const char *name)
{
    const PythonLayout *layout = &python->layout;
    if (python_word(memory, address, layout->object_type) != python->symbols.code_type)
        return -1;
    Part text = find_text(layout, memory, python_word(memory, address, layout->code_name));
    size_t same = 0;
    while (same < text.size && name[same] && python_byte(memory, text.address, same) == (uint8_t)name[same])
        same++;
    return text.width ? same == text.size && !name[same] : -1;
}
