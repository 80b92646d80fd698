/* Puts the layer under an ICD loader that has no layers, such as the CUDA toolkit's.
 *
 * Such a loader takes this library for a driver, from OCL_ICD_FILENAMES. It offers no platform, but loads the real
 * drivers as the loader does, and writes the layer's functions into the tables through which every loader calls
 * them. So nothing is loaded into a program that has no loader, and it does not matter how the program found its
 * own.
 *
 * The library is listed last, since the toolkit's loader cuts the variable to its first name, and it lists itself
 * again for the process's children. */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system/runtime_paths.h"
#include "gpu/agent/opencl/layer.h"
#include "gpu/agent/variables.h"

enum { MAX_TABLES = 32, MAX_VERSION_TEXT = 1024 };

typedef cl_int (*ListPlatforms)(cl_uint room, cl_platform_id *platforms, cl_uint *count);

static struct {
    cl_icd_dispatch *table, original;
} drivers[MAX_TABLES];
static size_t driver_count;

/* Each object begins with its driver's table. */
static cl_icd_dispatch *table_of(const void *object)
{
    return *(cl_icd_dispatch *const *)object;
}

/* The dispatch table of `object` as it was before the layer went in; for NULL, the first platform's. */
static const cl_icd_dispatch *original_table(const void *object)
{
    for (size_t i = 0; i < driver_count; i++)
        if (!object || drivers[i].table == table_of(object))
            return &drivers[i].original;
    return object ? table_of(object) : NULL;
}

/* The program headers of the loaded file that holds `address`. */
typedef struct {
    uintptr_t address, bias;
    const ElfW(Phdr) * first, *end;
} Segments;

static int find_segments(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size;
    Segments *found = data;
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
        if (segment->p_type == PT_LOAD && found->address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *found = (Segments){found->address, file->dlpi_addr, file->dlpi_phdr, file->dlpi_phdr + file->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

static Segments segments_around(const void *address)
{
    Segments segments = {.address = (uintptr_t)address};
    dl_iterate_phdr(find_segments, &segments);
    return segments;
}

/* Not by memmem, which a program's AddressSanitizer would stop in the gaps between its constants. */
__attribute__((no_sanitize("address"))) static bool holds_text(const char *bytes, size_t size, const char *text)
{
    for (size_t start = 0; start < size; start++)
        for (size_t i = 0; start + i < size && bytes[start + i] == text[i]; i++)
            if (!text[i])
                return true;
    return false;
}

/* A loader cannot be asked while it starts, but a loader that has layers holds the text OPENCL_LAYERS. */
static bool has_layers(const void *loader)
{
    Segments file = segments_around(loader);
    for (const ElfW(Phdr) *segment = file.first; segment != file.end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            holds_text((const char *)(file.bias + segment->p_vaddr), segment->p_filesz, OPENCL_LAYERS_VARIABLE))
            return true;
    return false;
}

/* A dispatch table is either writable or in the RELRO segment, which the dynamic linker has made read-only. */
static bool protect_constants(const void *table, int protection)
{
    Segments file = segments_around(table);
    uintptr_t page_mask = -(uintptr_t)sysconf(_SC_PAGESIZE);
    for (const ElfW(Phdr) *segment = file.first; segment != file.end; segment++) {
        uintptr_t start = file.bias + segment->p_vaddr, end = (start + segment->p_memsz) & page_mask;
        if (segment->p_type == PT_GNU_RELRO && file.address >= start && file.address < end)
            return mprotect((void *)(start & page_mask), end - (start & page_mask), protection) == 0;
        if (segment->p_type == PT_LOAD && file.address - start < segment->p_memsz && !(segment->p_flags & PF_W))
            return false;
    }
    return true;
}

#define THROUGH(function) (offsetof(cl_icd_dispatch, function) + sizeof(void *))

/* An older driver's table ends sooner, and other data follows it. */
static size_t table_size(cl_platform_id platform)
{
    static const struct {
        const char *version;
        size_t size;
    } sizes[] = {{"OpenCL 3.0", THROUGH(clSetContextDestructorCallback)},
                 {"OpenCL 2.2", THROUGH(clSetProgramSpecializationConstant)},
                 {"OpenCL 2.1", THROUGH(clSetDefaultDeviceCommandQueue)},
                 {"OpenCL 2.0", THROUGH(clSetKernelExecInfo)},
                 {"OpenCL 1.2", THROUGH(clGetExtensionFunctionAddressForPlatform)},
                 {"OpenCL 1.1", THROUGH(clEnqueueCopyBufferRect)}};
    char version[MAX_VERSION_TEXT] = "";
    table_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (strcmp(version, sizes[i].version) >= 0)
            return sizes[i].size;
    return THROUGH(clGetExtensionFunctionAddress);
}

static void enter_table(cl_platform_id platform)
{
    cl_icd_dispatch *table = platform ? table_of(platform) : NULL;
    if (!table || original_table(platform) != table || driver_count == MAX_TABLES)
        return;
    size_t size = table_size(platform);
    drivers[driver_count].table = table;
    memcpy(&drivers[driver_count++].original, table, size);
    if (!protect_constants(table, PROT_READ | PROT_WRITE))
        return;
    /* These two take no object, and the loader answers them itself. */
    cl_icd_dispatch own = layer_functions;
    own.clGetPlatformIDs = NULL;
    own.clGetExtensionFunctionAddress = NULL;
    for (size_t offset = 0; offset < size; offset += sizeof(void *)) {
        void *ours, *theirs;
        memcpy(&ours, (char *)&own + offset, sizeof ours);
        memcpy(&theirs, (char *)table + offset, sizeof theirs);
        if (ours && theirs)
            memcpy((char *)table + offset, &ours, sizeof ours);
    }
    protect_constants(table, PROT_READ);
    layer_announce();
}

static void enter_driver(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    void *(*look_up)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    ListPlatforms list = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platforms[MAX_TABLES] = {0};
    cl_uint count = 0;
    if (list && list(0, NULL, &count) == CL_SUCCESS && count > 0 &&
        list(count < MAX_TABLES ? count : MAX_TABLES, platforms, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < MAX_TABLES; i++)
            enter_table(platforms[i]);
    else if (library)
        dlclose(library);
}

static void enter_listed_drivers(const char *names)
{
    char *copy = strdup(names), *rest = copy;
    for (const char *name; (name = strsep(&rest, ":"));)
        if (*name)
            enter_driver(name);
    free(copy);
}

static bool begins_variable(const char *text)
{
    return text[strcspn(text, "/=")] == '=';
}

/* The toolkit's loader splits the list in the environment itself, so the names up to this library's follow the value,
 * each after a NUL. Returns this library's name, or NULL if the list is whole. */
static const char *find_own_name(const char *first)
{
    if (!first || !*first || strstr(first, OPENCL_LAYER_NAME))
        return NULL;
    for (const char *name = first + strlen(first) + 1; *name && !begins_variable(name); name += strlen(name) + 1)
        if (strstr(name, OPENCL_LAYER_NAME))
            return name;
    return NULL;
}

/* Children get the first driver alone, as they would without gpprof, and this library again. To replace a value moves
 * and frees nothing that another thread may be reading. */
static void list_for_children(const char *first, const char *layer)
{
    char names[2 * PATH_MAX];
    if (snprintf(names, sizeof names, "%s:%s", first, layer) < (int)sizeof names)
        setenv(OPENCL_DRIVERS_VARIABLE, names, 1);
}

static void enter_installed_drivers(const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');
        char path[PATH_MAX], name[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        FILE *file = suffix && strcmp(suffix, ".icd") == 0 ? fopen(path, "re") : NULL;
        if (!file)
            continue;
        bool has_name = fgets(name, sizeof name, file);
        fclose(file);
        if (has_name)
            enter_listed_drivers(strsep(&(char *){name}, "\n"));
    }
    if (listing)
        closedir(listing);
}

/* A loader's first call into a driver. Given no way to list platforms, the loader goes on to the next driver. */
EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") != 0 || has_layers(__builtin_return_address(0)))
        return NULL;
    const char *names = secure_getenv(OPENCL_DRIVERS_VARIABLE), *folder = secure_getenv("OCL_ICD_VENDORS");
    const char *own_name = find_own_name(names);
    if (own_name)
        list_for_children(names, own_name);
    if (!layer_claim(original_table))
        return NULL;
    enter_listed_drivers(names ? names : "");
    for (const char *name = names; name && own_name && (name += strlen(name) + 1) < own_name;)
        enter_driver(name);
    enter_installed_drivers(folder ? folder : "/etc/OpenCL/vendors");
    dlerror();
    return NULL;
}
