/* The library's interface is declared here, so that building needs no toolkit. Its functions never change once named.
 */
#include "gpu/counters/nvml.h"

#include <dlfcn.h>

#define NVML_ERROR g_quark_from_static_string("gpprof-nvml")
#define FIRST_PID_NAMESPACE "pid:[4026531836]"

enum { SUCCESS = 0, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, DRIVER_NOT_LOADED = 9 };
enum { CLOCK_OF_PROCESSORS = 1, NAME_SIZE = 96, FIRST_LIST_SIZE = 64, LARGEST_LIST_SIZE = 1 << 16 };

typedef void *Device;

typedef struct {
    unsigned kernels, memory;
} Percentages;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} Memory;

typedef struct {
    unsigned pid;
    unsigned long long used_bytes; /* All ones if it is not known. */
    unsigned instance, compute_instance;
} Process;

typedef struct {
    unsigned pid;
    unsigned long long time_us;
    unsigned percentages[4]; /* Kernels, memory, encoder, decoder. */
} ProcessSample;

typedef int ListProcesses(Device device, unsigned *count, Process *processes);
typedef int GetCoderUse(Device device, unsigned *percentage, unsigned *period_us);

struct Nvml {
    void *library;
    unsigned count;
    unsigned long long *seen_until_us; /* By device. */
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_text)(int result);
    int (*get_count)(unsigned *count);
    int (*get_device)(unsigned index, Device *device);
    int (*get_name)(Device device, char *name, unsigned size);
    int (*get_use)(Device device, Percentages *use);
    int (*get_memory)(Device device, Memory *memory);
    int (*get_clock)(Device device, int clock, unsigned *mhz);
    int (*get_power)(Device device, unsigned *milliwatts);
    int (*get_samples)(Device device, ProcessSample *samples, unsigned *count, unsigned long long after_us);
    GetCoderUse *get_encoder_use, *get_decoder_use;
    ListProcesses *list_computing, *list_drawing;
};

/* Returns the name of a function that the library lacks, or NULL. */
static const char *find_functions(Nvml *nvml)
{
    const struct {
        const char *name;
        void *place;
    } functions[] = {
        {"nvmlInit_v2", &nvml->init},
        {"nvmlShutdown", &nvml->shutdown},
        {"nvmlErrorString", &nvml->error_text},
        {"nvmlDeviceGetCount_v2", &nvml->get_count},
        {"nvmlDeviceGetHandleByIndex_v2", &nvml->get_device},
        {"nvmlDeviceGetName", &nvml->get_name},
        {"nvmlDeviceGetUtilizationRates", &nvml->get_use},
        {"nvmlDeviceGetMemoryInfo_v2", &nvml->get_memory},
        {"nvmlDeviceGetClockInfo", &nvml->get_clock},
        {"nvmlDeviceGetPowerUsage", &nvml->get_power},
        {"nvmlDeviceGetProcessUtilization", &nvml->get_samples},
        {"nvmlDeviceGetEncoderUtilization", &nvml->get_encoder_use},
        {"nvmlDeviceGetDecoderUtilization", &nvml->get_decoder_use},
        {"nvmlDeviceGetComputeRunningProcesses_v2", &nvml->list_computing},
        {"nvmlDeviceGetGraphicsRunningProcesses_v2", &nvml->list_drawing},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        void *address = dlsym(nvml->library, functions[i].name);
        if (!address)
            return functions[i].name;
        memcpy(functions[i].place, &address, sizeof address);
    }
    return NULL;
}

/* The library stays loaded, since it may leave threads behind. */
Nvml *nvml_open(GError **error)
{
    g_autofree Nvml *nvml = g_new0(Nvml, 1);
    if (!(nvml->library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)))
        return NULL;
    const char *missing = find_functions(nvml);
    if (missing) {
        g_set_error(error, NVML_ERROR, 0, "NVML lacks %s; NVIDIA's driver must be 510 or later", missing);
        return NULL;
    }
    int result = nvml->init();
    if (result == SUCCESS && (result = nvml->get_count(&nvml->count)) != SUCCESS)
        nvml->shutdown();
    if (result != SUCCESS && result != DRIVER_NOT_LOADED)
        g_set_error(error, NVML_ERROR, 0, "NVML does not start: %s", nvml->error_text(result));
    if (result != SUCCESS)
        return NULL;
    nvml->seen_until_us = g_new(unsigned long long, nvml->count);
    for (unsigned i = 0; i < nvml->count; i++)
        nvml->seen_until_us[i] = g_get_real_time();
    return g_steal_pointer(&nvml);
}

void nvml_close(Nvml *nvml)
{
    if (!nvml)
        return;
    nvml->shutdown();
    g_free(nvml->seen_until_us);
    g_free(nvml);
}

/* In a container, most drivers give the pids of the machine outside, which here are nobody's or somebody else's. */
static bool is_foreign(unsigned pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid), *maps = NULL;
    g_autofree char *space = g_file_read_link("/proc/self/ns/pid", NULL);
    if (g_strcmp0(space, FIRST_PID_NAMESPACE) == 0)
        return false;
    return !g_file_get_contents(path, &maps, NULL, NULL) || !(strstr(maps, "nvidia") || strstr(maps, "libcuda"));
}

static void add_processes(Device device, ListProcesses *list, GpuReading *reading)
{
    g_autofree Process *processes = NULL;
    unsigned count = 0;
    int result = INSUFFICIENT_SIZE;
    for (unsigned size = FIRST_LIST_SIZE; result == INSUFFICIENT_SIZE && size <= LARGEST_LIST_SIZE; size *= 4) {
        processes = g_renew(Process, processes, size);
        count = size;
        result = list(device, &count, processes);
    }
    for (unsigned i = 0; result == SUCCESS && i < count; i++) {
        /* A process that both computes and draws is in both lists, with the same memory. */
        GpuUser *user = gpu_reading_user(reading, processes[i].pid);
        user->is_foreign = is_foreign(user->pid);
        if (processes[i].used_bytes != G_MAXUINT64)
            user->memory_bytes = fmax(user->memory_bytes, (double)processes[i].used_bytes);
    }
}

/* Only processes that were busy have samples. */
static void add_process_use(Nvml *nvml, unsigned index, Device device, GpuReading *reading)
{
    g_autofree ProcessSample *samples = NULL;
    unsigned count = 0;
    int result = INSUFFICIENT_SIZE;
    for (unsigned size = FIRST_LIST_SIZE; result == INSUFFICIENT_SIZE && size <= LARGEST_LIST_SIZE; size *= 4) {
        samples = g_renew(ProcessSample, samples, size);
        count = size;
        result = nvml->get_samples(device, samples, &count, nvml->seen_until_us[index]);
    }
    for (guint i = 0; (result == SUCCESS || result == NOT_FOUND) && i < reading->users->len; i++) {
        GpuUser *user = &g_array_index(reading->users, GpuUser, i);
        unsigned long long latest_us = 0;
        user->busy = 0;
        for (const ProcessSample *sample = samples; result == SUCCESS && sample < samples + count; sample++) {
            if (sample->pid != user->pid || sample->time_us < latest_us)
                continue;
            latest_us = sample->time_us;
            user->busy = MAX(sample->percentages[0], MAX(sample->percentages[2], sample->percentages[3])) / 100.0;
            nvml->seen_until_us[index] = MAX(nvml->seen_until_us[index], latest_us);
        }
    }
}

static void add_engines(const Nvml *nvml, Device device, GpuReading *reading)
{
    Percentages use;
    unsigned percentage, period_us;
    int result = nvml->get_use(device, &use);
    if (result == SUCCESS) {
        gpu_reading_engine(reading, "compute")->busy = use.kernels / 100.0;
        gpu_reading_engine(reading, "memory")->busy = use.memory / 100.0;
    } else {
        reading->remark = g_strdup_printf("NVML gives no utilisation: %s", nvml->error_text(result));
    }
    if (nvml->get_encoder_use(device, &percentage, &period_us) == SUCCESS)
        gpu_reading_engine(reading, "encoder")->busy = percentage / 100.0;
    if (nvml->get_decoder_use(device, &percentage, &period_us) == SUCCESS)
        gpu_reading_engine(reading, "decoder")->busy = percentage / 100.0;
}

static void read_device(Nvml *nvml, unsigned index, GPtrArray *readings)
{
    Device device;
    char name[NAME_SIZE + 1] = "";
    int result = nvml->get_device(index, &device);
    bool has_name = result == SUCCESS && nvml->get_name(device, name, NAME_SIZE) == SUCCESS;
    GpuReading *reading = gpu_readings_add(readings, g_strdup(has_name ? name : "NVIDIA"));
    if (result != SUCCESS) {
        reading->remark = g_strdup_printf("NVML cannot reach it: %s", nvml->error_text(result));
        return;
    }
    add_engines(nvml, device, reading);
    Memory memory = {.version = sizeof memory | 2 << 24};
    unsigned number;
    if (nvml->get_memory(device, &memory) == SUCCESS) {
        reading->used_bytes = (double)memory.used;
        reading->total_bytes = (double)memory.total;
    }
    if (nvml->get_clock(device, CLOCK_OF_PROCESSORS, &number) == SUCCESS)
        reading->clock_hz = number * 1e6;
    if (nvml->get_power(device, &number) == SUCCESS)
        reading->watts = number / 1e3;
    add_processes(device, nvml->list_computing, reading);
    add_processes(device, nvml->list_drawing, reading);
    add_process_use(nvml, index, device, reading);
}

void nvml_read(Nvml *nvml, GPtrArray *readings)
{
    for (unsigned i = 0; i < nvml->count; i++)
        read_device(nvml, i, readings);
}
