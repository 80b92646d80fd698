#include "report/gpu/kernel_code.h"

#include "base/pointer_array.h"
#include "report/gpu/task_detail.h"

void kernel_add_lines(Lines *lines, const LocationTable *locations, const Function *task, guint time)
{
    const TaskDetail *detail = task->detail;
    uint64_t samples = 0, given_ns = 0, all_ns = task->cost[time].self;
    ARRAY_FOR_EACH (const StallSite, site, detail->sites) {
        samples += site->samples;
        uint64_t ns = (uint64_t)((long double)all_ns * task_detail_share(detail, samples)) - given_ns;
        given_ns += ns;
        SourceFile *file = location_table_file(locations, site->file);
        Line *row = lines_row(lines, &(Line){task, file, .line = file ? site->line : 0});
        line_add(row, time, ns);
        row->site = file ? site : NULL;
    }
    if (all_ns > given_ns)
        line_add(lines_row(lines, &(Line){task, .has_no_samples = detail->yield.missing > 0}), time, all_ns - given_ns);
}

uint32_t kernel_capability(const Profile *profile)
{
    uint32_t capability = 0;
    PROFILE_FOR_EACH (DeviceRow, device, profile, TABLE_DEVICE) {
        if (!device->busy_ns || !device->capability)
            continue;
        if (capability && capability != device->capability)
            return 0;
        capability = device->capability;
    }
    return capability;
}

static void divide_routine(Routine *routine, uint64_t ns)
{
    const TaskDetail *detail = routine->function->detail;
    g_autoptr(GPtrArray) list = routine_list(routine);
    ARRAY_FOR_EACH (SampledInstruction, instruction, list) {
        instruction->self = (uint64_t)(task_detail_share(detail, stalls_samples(instruction->stalls, NULL)) * ns);
        routine->self += instruction->self;
    }
    if (detail->yield.missing > 0)
        routine_remark(routine, "%.0f%% of the kernel's time has no PC samples, and is on no instruction.",
                       100 * sample_yield_missing_share(&detail->yield));
}

void kernel_divide_instructions(Instructions *instructions)
{
    ARRAY_FOR_EACH (Routine, routine, instructions->routines)
        if (routine->function->on_gpu)
            divide_routine(routine, routine->function->cost->self);
}
