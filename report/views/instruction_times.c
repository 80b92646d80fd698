#include "report/views/instruction_times.h"

#include "base/display_text.h"
#include "base/text_hash.h"

static void instruction_destroy(gpointer data)
{
    TimedInstruction *instruction = data;
    g_clear_pointer(&instruction->stalls, g_ptr_array_unref);
    g_bytes_unref(instruction->bytes);
    g_free(instruction->file);
    g_free(instruction->text);
    g_free(instruction);
}

static void routine_destroy(gpointer data)
{
    Routine *routine = data;
    g_free(routine->module);
    g_free(routine->path);
    g_free(routine->build_id);
    g_tree_unref(routine->instructions);
    g_ptr_array_unref(routine->inlined);
    g_ptr_array_unref(routine->remarks);
    g_free(routine);
}

InstructionTimes *instruction_times_create(void)
{
    InstructionTimes *times = g_new0(InstructionTimes, 1);
    times->routines = g_ptr_array_new_with_free_func(routine_destroy);
    times->by_key = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    times->hex_by_frame = g_hash_table_new(number_key_hash, NULL);
    return times;
}

void instruction_times_destroy(InstructionTimes *times)
{
    if (!times)
        return;
    g_ptr_array_unref(times->routines);
    g_hash_table_unref(times->by_key);
    g_hash_table_unref(times->hex_by_frame);
    g_free(times);
}

void instruction_times_begin_profile(InstructionTimes *times, const Profile *profile)
{
    g_hash_table_remove_all(times->hex_by_frame);
    times->machine = hot_bytes_machine(profile);
    PROFILE_FOR_EACH (InstructionRow, row, profile, TABLE_INSTRUCTION)
        g_hash_table_insert(times->hex_by_frame, NUMBER_KEY(row->frame), (gpointer)row->hex);

    /* A PC sample does not say which device it is from. */
    bool differ = false;
    times->capability = 0;
    PROFILE_FOR_EACH (DeviceRow, device, profile, TABLE_DEVICE) {
        if (!device->busy_ns || !device->capability)
            continue;
        differ |= times->capability && times->capability != device->capability;
        times->capability = device->capability;
    }
    times->capability = differ ? 0 : times->capability;
}

static Routine *routine_of(InstructionTimes *times, const Function *function, const ModuleRow *module)
{
    const char *binary = module->build_id ? module->build_id : module->path;
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)function, binary ? binary : module->name);
    Routine *routine = g_hash_table_lookup(times->by_key, key);
    if (routine)
        return routine;
    routine = g_new(Routine, 1);
    *routine = (Routine){
        .function = function,
        .module = g_strdup(module->name),
        .path = g_strdup(module->path),
        .build_id = g_strdup(module->build_id),
        .capability = function->on_gpu ? times->capability : 0,
        .machine = times->machine,
        .is_host_code = module->kind == MODULE_ELF,
        .instructions = g_tree_new_full(number_key_compare, NULL, NULL, instruction_destroy),
        .inlined = g_ptr_array_new(),
        .remarks = g_ptr_array_new_with_free_func(g_free),
    };
    g_ptr_array_add(times->routines, routine);
    g_hash_table_insert(times->by_key, g_steal_pointer(&key), routine);
    return routine;
}

TimedInstruction *routine_instruction(Routine *routine, uint64_t address)
{
    TimedInstruction *instruction = g_tree_lookup(routine->instructions, NUMBER_KEY(address));
    if (!instruction) {
        instruction = g_memdup2(&(TimedInstruction){.address = address}, sizeof *instruction);
        g_tree_insert(routine->instructions, NUMBER_KEY(address), instruction);
    }
    return instruction;
}

static GBytes *bytes_from_hex(const char *hex)
{
    GByteArray *bytes = g_byte_array_new();
    for (; g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2)
        g_byte_array_append(bytes, &(guint8){g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1])}, 1);
    return g_byte_array_free_to_bytes(bytes);
}

static TimedInstruction *instruction_at(const InstructionTimes *times, const Profile *profile, Routine *routine,
                                        const LocationRow *location)
{
    const FrameRow *frame = profile_row(profile, TABLE_FRAME, location->frame);
    TimedInstruction *instruction = routine_instruction(routine, frame->address);
    const char *hex = g_hash_table_lookup(times->hex_by_frame, NUMBER_KEY(frame->id));
    if (hex && !instruction->bytes)
        instruction->bytes = bytes_from_hex(hex);
    if (location->source && location->line && !instruction->file) {
        instruction->file =
            display_text(((const SourceRow *)profile_row(profile, TABLE_SOURCE, location->source))->path);
        instruction->line = location->line;
    }
    return instruction;
}

static const ModuleRow *module_of(const Profile *profile, ProfileId frame)
{
    return profile_row(profile, TABLE_MODULE, ((const FrameRow *)profile_row(profile, TABLE_FRAME, frame))->module);
}

void instruction_times_add_host(InstructionTimes *times, const Profile *profile, FunctionTable *table,
                                const StackFolder *folder, ProfileId frame, Function *leaf, uint64_t ns)
{
    LocationSpan locations = stack_folder_locations(folder, frame);
    const LocationRow *inner = locations.first, *outer = inner + locations.count - 1;
    const ModuleRow *module = module_of(profile, frame);
    if (module->kind != MODULE_ELF || function_table_host(table, profile, inner->function) != leaf)
        return;
    const Function *owner = function_table_host(table, profile, outer->function);
    Routine *routine = routine_of(times, owner, module);
    if (leaf != owner && !g_ptr_array_find(routine->inlined, leaf, NULL))
        g_ptr_array_add(routine->inlined, leaf);
    instruction_at(times, profile, routine, inner)->self_ns += ns;
    routine->self_ns += ns;
}

void instruction_times_add_gpu(InstructionTimes *times, const Profile *profile, const StackFolder *folder,
                               const Function *kernel, const PcSampleRow *row)
{
    Routine *routine = routine_of(times, kernel, module_of(profile, row->frame));
    TimedInstruction *instruction = instruction_at(times, profile, routine, stack_folder_location(folder, row->frame));
    g_autofree char *reason = display_text(row->reason);
    stalls_add(&instruction->stalls, &(Stall){(char *)g_intern_string(reason), row->count});
}

static gboolean append_instruction(gpointer address, gpointer instruction, gpointer list)
{
    (void)address;
    g_ptr_array_add(list, instruction);
    return FALSE;
}

GPtrArray *routine_list(const Routine *routine)
{
    GPtrArray *list = g_ptr_array_new();
    g_tree_foreach(routine->instructions, append_instruction, list);
    return list;
}

static void divide_kernel(Routine *routine)
{
    const Function *kernel = routine->function;
    g_autoptr(GPtrArray) list = routine_list(routine);
    for (guint i = 0; i < list->len; i++) {
        TimedInstruction *instruction = list->pdata[i];
        double share = task_detail_share(kernel->detail, stalls_samples(instruction->stalls));
        instruction->self_ns = (uint64_t)(share * kernel->self_ns);
        routine->self_ns += instruction->self_ns;
    }
    if (kernel->detail->yield.missing > 0)
        routine_remark(routine, "%.0f%% of the kernel's time has no PC samples, and is on no instruction.",
                       100 * sample_yield_missing_share(&kernel->detail->yield));
}

static int compare_routines(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(Routine *const *)a)->self_ns, right = (*(Routine *const *)b)->self_ns;
    return (left < right) - (left > right);
}

void instruction_times_finish(InstructionTimes *times)
{
    for (guint i = 0; i < times->routines->len; i++)
        if (((const Routine *)times->routines->pdata[i])->function->on_gpu)
            divide_kernel(times->routines->pdata[i]);
    g_ptr_array_sort(times->routines, compare_routines);
}

void routine_remark(Routine *routine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(routine->remarks, display_text(text));
}
