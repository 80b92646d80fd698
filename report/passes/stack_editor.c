#include "report/passes/stack_editor.h"

typedef struct {
    ProfileId innermost, outermost, instruction;
    uint64_t hash;
} FrameFacts;

struct StackEditor {
    Profile *profile;
    GArray *frames, *path_hashes; /* by id */
    GHashTable *new_stacks;       /* (caller, frame) -> id */
    GHashTable *new_frames;       /* (frame, its new function, or 0 if it lost the innermost) -> id */
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static FrameFacts *facts_of(const StackEditor *editor, ProfileId frame)
{
    return &g_array_index(editor->frames, FrameFacts, frame);
}

static void note_location(StackEditor *editor, const LocationRow *location)
{
    FrameFacts *facts = facts_of(editor, location->frame);
    facts->innermost = facts->innermost ? facts->innermost : location->id;
    facts->outermost = location->id;
    facts->hash = mix(facts->hash, location->function);
}

static void note_stack(StackEditor *editor, const StackRow *stack)
{
    uint64_t hash = mix(stack_editor_path_hash(editor, stack->caller), facts_of(editor, stack->frame)->hash);
    g_array_append_val(editor->path_hashes, hash);
}

StackEditor *stack_editor_create(Profile *profile)
{
    StackEditor *editor = g_new(StackEditor, 1);
    *editor = (StackEditor){
        .profile = profile,
        .frames =
            g_array_set_size(g_array_new(FALSE, TRUE, sizeof(FrameFacts)), profile_count(profile, TABLE_FRAME) + 1),
        .path_hashes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint64_t)), 1),
        .new_stacks = g_hash_table_new(number_key_hash, NULL),
        .new_frames = g_hash_table_new(number_key_hash, NULL),
    };
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION)
        note_location(editor, location);
    PROFILE_FOR_EACH (InstructionRow, instruction, profile, TABLE_INSTRUCTION)
        facts_of(editor, instruction->frame)->instruction = instruction->id;
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK)
        note_stack(editor, stack);
    return editor;
}

void stack_editor_destroy(StackEditor *editor)
{
    if (!editor)
        return;
    g_array_unref(editor->frames);
    g_array_unref(editor->path_hashes);
    g_hash_table_unref(editor->new_stacks);
    g_hash_table_unref(editor->new_frames);
    g_free(editor);
}

/* Sets the id of `row`, which must not lie in the profile, and returns it. */
static ProfileId append(StackEditor *editor, ProfileTable table, void *row)
{
    *(ProfileId *)row = profile_count(editor->profile, table) + 1;
    return g_array_append_vals(editor->profile->tables[table], row, 1)->len;
}

StackRow stack_editor_row(const StackEditor *editor, ProfileId stack)
{
    return *(const StackRow *)profile_row(editor->profile, TABLE_STACK, stack);
}

ProfileId stack_editor_push(StackEditor *editor, ProfileId caller, ProfileId frame)
{
    StackRow row = {GPOINTER_TO_UINT(g_hash_table_lookup(editor->new_stacks, PAIR_KEY(caller, frame))), caller, frame};
    if (!row.id) {
        g_hash_table_insert(editor->new_stacks, PAIR_KEY(caller, frame), NUMBER_KEY(append(editor, TABLE_STACK, &row)));
        note_stack(editor, &row);
    }
    return row.id;
}

uint64_t stack_editor_path_hash(const StackEditor *editor, ProfileId stack)
{
    return g_array_index(editor->path_hashes, uint64_t, stack);
}

static LocationRow location_at(const StackEditor *editor, ProfileId id)
{
    return *(const LocationRow *)profile_row(editor->profile, TABLE_LOCATION, id);
}

LocationRow stack_editor_innermost(const StackEditor *editor, ProfileId frame)
{
    return location_at(editor, facts_of(editor, frame)->innermost);
}

LocationRow stack_editor_outermost(const StackEditor *editor, ProfileId frame)
{
    return location_at(editor, facts_of(editor, frame)->outermost);
}

static ProfileId add_frame(StackEditor *editor, FrameRow row)
{
    g_array_set_size(editor->frames, editor->frames->len + 1);
    return append(editor, TABLE_FRAME, &row);
}

static void add_location(StackEditor *editor, ProfileId frame, LocationRow row)
{
    row.frame = frame;
    append(editor, TABLE_LOCATION, &row);
    note_location(editor, &row);
}

ProfileId stack_editor_label(StackEditor *editor, LabelKind kind)
{
    const char *name = label_kind_name(kind);
    ProfileId module =
        append(editor, TABLE_MODULE, &(ModuleRow){.kind = MODULE_LABEL, .name = name, .label.kind = kind});
    ProfileId function = append(editor, TABLE_FUNCTION, &(FunctionRow){.module = module, .name = name});
    ProfileId frame = add_frame(editor, (FrameRow){.module = module});
    add_location(editor, frame, (LocationRow){.function = function});
    return frame;
}

static ProfileId copy_frame(StackEditor *editor, ProfileId frame, ProfileId function)
{
    ProfileId copy = GPOINTER_TO_UINT(g_hash_table_lookup(editor->new_frames, PAIR_KEY(frame, function)));
    if (copy)
        return copy;
    FrameFacts facts = *facts_of(editor, frame);
    copy = add_frame(editor, *(const FrameRow *)profile_row(editor->profile, TABLE_FRAME, frame));
    g_hash_table_insert(editor->new_frames, PAIR_KEY(frame, function), NUMBER_KEY(copy));
    if (function)
        add_location(editor, copy, (LocationRow){.function = function});
    for (ProfileId id = facts.innermost + 1; !function && id <= facts.outermost; id++)
        add_location(editor, copy, location_at(editor, id));
    if (facts.instruction) {
        InstructionRow row =
            *(const InstructionRow *)profile_row(editor->profile, TABLE_INSTRUCTION, facts.instruction);
        row.frame = copy;
        facts_of(editor, copy)->instruction = append(editor, TABLE_INSTRUCTION, &row);
    }
    return copy;
}

ProfileId stack_editor_without_innermost(StackEditor *editor, ProfileId frame)
{
    const FrameFacts *facts = facts_of(editor, frame);
    return facts->innermost == facts->outermost ? 0 : copy_frame(editor, frame, 0);
}

ProfileId stack_editor_renamed(StackEditor *editor, ProfileId frame, ProfileId function)
{
    return copy_frame(editor, frame, function);
}
