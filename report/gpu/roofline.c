#include "report/gpu/roofline.h"

#include <math.h>

#include "base/number_key.h"
#include "base/pointer_array.h"
#include "base/word_table.h"

Roofline *roofline_create(Pool *pool)
{
    Roofline *roofline = POOL_NEW(pool, Roofline, 1);
    *roofline = (Roofline){{NAN, NAN}, pool_pointers(pool), .by_function = pool_table(pool, word_table_create(1))};
    return roofline;
}

GHashTable *kernel_work_index(const Profile *profile)
{
    GHashTable *index = g_hash_table_new(number_key_hash, NULL);
    PROFILE_FOR_EACH (KernelWorkRow, work, profile, TABLE_KERNEL_WORK)
        g_hash_table_insert(index, PAIR_KEY(work->task, work->device), (gpointer)work);
    return index;
}

static double first_known(double a, double b)
{
    return isnan(a) ? b : a;
}

void roofline_add(Roofline *roofline, const Function *function, const Profile *profile, FunctionTable *table,
                  GHashTable *work_index, const OperationTotalRow *total, uint64_t whole_ns)
{
    if (profile_task(profile, total->task)->kind != TASK_KERNEL)
        return;
    const KernelWorkRow *work = g_hash_table_lookup(work_index, PAIR_KEY(total->task, total->device));
    const ShapeRow *shape = profile_row(profile, TABLE_SHAPE, total->shape);
    double threads = (double)total->count * shape->grid_x * shape->grid_y * shape->grid_z * shape->block_x *
                     shape->block_y * shape->block_z;
    if (!work || !threads || !whole_ns) {
        roofline->uncounted_ns += whole_ns;
        return;
    }
    RooflineKernel key = {.function = function};
    RooflineKernel *kernel = word_table_intern(roofline->by_function, &key, sizeof key, roofline->kernels);
    if (!kernel->doubt)
        kernel->doubt = function_table_text(table, work->doubt);
    kernel->is_uneven |= work->uneven != 0;
    kernel->ns += whole_ns;
    kernel->operations += threads * ((double)work->half_ops + work->bfloat16_ops + work->single_ops + work->double_ops +
                                     work->tensor_ops);
    kernel->bytes += threads * ((double)work->load_bytes + work->store_bytes);
    Rates peaks = roofline_device_peaks(profile_row(profile, TABLE_DEVICE, total->device), work);
    kernel->at_peak.gflops += first_known(roofline->given.gflops, peaks.gflops) * whole_ns;
    kernel->at_peak.gbytes_per_second +=
        first_known(roofline->given.gbytes_per_second, peaks.gbytes_per_second) * whole_ns;
}

static void finish_kernel(RooflineKernel *kernel)
{
    double ns = kernel->ns;
    kernel->intensity = kernel->bytes ? kernel->operations / kernel->bytes : NAN;
    kernel->peak = (Rates){kernel->at_peak.gflops / ns, kernel->at_peak.gbytes_per_second / ns};
    kernel->reached = kernel->doubt ? (Rates){NAN, NAN} : (Rates){kernel->operations / ns, kernel->bytes / ns};
    kernel->share_of_peak = NAN;

    /* A kernel with only arithmetic, or only memory traffic, needs just that one peak. */
    double of_compute = kernel->operations ? kernel->reached.gflops / kernel->peak.gflops : 0;
    double of_memory = kernel->bytes ? kernel->reached.gbytes_per_second / kernel->peak.gbytes_per_second : 0;
    if (!(of_compute + of_memory > 0))
        return;
    kernel->bound = of_memory > of_compute ? "memory" : "compute";
    kernel->share_of_peak = MAX(of_memory, of_compute);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const RooflineKernel *left = *(RooflineKernel *const *)a, *right = *(RooflineKernel *const *)b;
    if (left->ns != right->ns)
        return left->ns > right->ns ? -1 : 1;
    return strcmp(left->function->name, right->function->name);
}

void roofline_finish(Roofline *roofline)
{
    ARRAY_FOR_EACH (RooflineKernel, kernel, roofline->kernels)
        finish_kernel(kernel);
    g_ptr_array_sort(roofline->kernels, compare_times);
}

const char *roofline_excess(const RooflineKernel *kernel)
{
    if (kernel->reached.gflops > kernel->peak.gflops)
        return "above the peak: some threads do less than the longest path, or the peak is set too low";
    if (kernel->reached.gbytes_per_second > kernel->peak.gbytes_per_second)
        return "above the peak: caches serve some of these bytes, or some threads do less than the longest path";
    return NULL;
}
