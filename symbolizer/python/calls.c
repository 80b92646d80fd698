#include "symbolizer/python/calls.h"

#include "symbolizer/binary.h"
#include "symbolizer/python/lines.h"

typedef struct {
    PythonCode *description;
    char *name, *file;
    uint64_t function;
    GHashTable *frames; /* offset -> frame */
} Code;

struct PythonCodes {
    ProfileBuilder *builder;
    Namer *namer;
    ProfileId module;
    GHashTable *by_address;
};

static void code_destroy(gpointer data)
{
    Code *code = data;
    g_free(code->description);
    g_free(code->name);
    g_free(code->file);
    g_hash_table_unref(code->frames);
    g_free(code);
}

PythonCodes *python_codes_create(ProfileBuilder *builder, Namer *namer)
{
    PythonCodes *codes = g_new(PythonCodes, 1);
    *codes = (PythonCodes){builder, namer, 0, g_hash_table_new_full(number_key_hash, NULL, NULL, code_destroy)};
    return codes;
}

void python_codes_destroy(PythonCodes *codes)
{
    if (codes)
        g_hash_table_unref(codes->by_address);
    g_free(codes);
}

/* Python keeps a byte of a path that is not UTF-8 as a lone surrogate. */
static char *decode_text(const uint8_t *bytes, size_t size, size_t width)
{
    enum { FIRST_ESCAPE = 0xdc80, LAST_ESCAPE = 0xdcff, REPLACEMENT = 0xfffd };
    GString *text = g_string_new(NULL);
    for (size_t at = 0; width && width <= sizeof(gunichar) && at + width <= size; at += width) {
        gunichar point = 0;
        memcpy(&point, bytes + at, width);
        if (point >= FIRST_ESCAPE && point <= LAST_ESCAPE)
            g_string_append_c(text, (char)point);
        else
            g_string_append_unichar(text, point && g_unichar_validate(point) ? point : REPLACEMENT);
    }
    return g_string_free(text, FALSE);
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    do
        key = key_mix(key, (uint8_t)*text);
    while (*text++);
    return key;
}

/* Takes `description`. */
static void add_code(PythonCodes *codes, PythonCode *description)
{
    const uint16_t *sizes = description->sizes;
    Code *code = g_new(Code, 1);
    *code = (Code){description, decode_text(description->parts, sizes[0], description->widths[0]),
                   decode_text(description->parts + sizes[0], sizes[1], description->widths[1]),
                   .frames = g_hash_table_new(NULL, NULL)};
    code->function = mix_text(mix_text(description->first_line, code->name), code->file);
    g_hash_table_insert(codes->by_address, NUMBER_KEY(description->address), code);
}

static void read_descriptions(PythonCodes *codes, const uint8_t *next, const uint8_t *end)
{
    PythonCode head;
    while ((size_t)(end - next) >= sizeof head) {
        memcpy(&head, next, sizeof head);
        size_t size = python_code_bytes(&head);
        if (size > (size_t)(end - next))
            return;
        add_code(codes, memcpy(g_memdup2(next, size), &head, sizeof head));
        next += size;
    }
}

static ProfileId module_of(PythonCodes *codes, const AddressMap *map, uint64_t evaluator)
{
    if (codes->module)
        return codes->module;
    const Mapping *mapping = address_map_find(map, evaluator);
    ModuleRow row = {.kind = MODULE_PYTHON, .name = PYTHON_MODULE_NAME};
    if (mapping && mapping->binary)
        row.path =
            ((const ModuleRow *)profile_builder_row(codes->builder, TABLE_MODULE, mapping->binary->module))->path;
    ProfileId module = profile_builder_intern(codes->builder, TABLE_MODULE, &row);
    codes->module = row.path ? module : 0;
    return module;
}

/* A frame's address is a hash, so that code which is compiled again and again adds no rows. */
static ProfileId frame_of(PythonCodes *codes, ProfileId module, Code *code, unsigned minor, int64_t offset)
{
    ProfileId frame = GPOINTER_TO_UINT(g_hash_table_lookup(code->frames, NUMBER_KEY(offset)));
    if (frame)
        return frame;
    uint32_t line = python_line_at(code->description, minor, offset);
    ProfileId known = profile_builder_count(codes->builder, TABLE_FRAME);
    frame = profile_builder_frame(codes->builder, module, key_mix(code->function, line) >> 1);
    if (frame > known)
        namer_add_python_frame(codes->namer, frame, *code->name ? code->name : label_kind_name(LABEL_UNKNOWN),
                               *code->file ? code->file : NULL, code->description->first_line, line);
    g_hash_table_insert(code->frames, NUMBER_KEY(offset), NUMBER_KEY(frame));
    return frame;
}

bool python_codes_read(PythonCodes *codes, const AddressMap *map, const void *record, size_t size, GArray *calls)
{
    PythonStack stack = {.is_cut = true};
    if (calls)
        g_array_set_size(calls, 0);
    if (size >= sizeof stack)
        memcpy(&stack, record, sizeof stack);
    if (size < python_stack_bytes(stack.count))
        return false;
    read_descriptions(codes, (const uint8_t *)record + python_stack_bytes(stack.count), (const uint8_t *)record + size);
    ProfileId module = calls && stack.count ? module_of(codes, map, stack.evaluator) : 0;
    for (uint32_t i = 0; calls && i < stack.count; i++) {
        PythonFrame frame = ((const PythonStack *)record)->frames[i];
        Code *code = g_hash_table_lookup(codes->by_address, NUMBER_KEY(frame.code));
        if (!code)
            return false;
        /* From 3.13, a frame that tracebacks leave out checks what __init__ returns. */
        if (g_str_equal(code->file, "__init__") && g_str_equal(code->name, "__init__"))
            continue;
        uint64_t anchor = frame.anchor || stack.minor == 9 ? frame.anchor : PYTHON_ANCHOR_CUT_OFF;
        PythonCall call = {frame_of(codes, module, code, stack.minor, frame.offset), code->function, anchor, 0};
        g_array_append_val(calls, call);
    }
    return !stack.is_cut;
}
