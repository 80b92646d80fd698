/* The entry points through which an ICD loader that has layers starts this layer. */
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <string.h>

#include "gpu/agent/opencl/layer.h"
#include "gpu/agent/opencl/lifetime.h"

/* Version 1.0.1 of cl_loader_layers has these, and older headers do not. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret,
                                          const cl_ulong *properties);
EXPORTED cl_int clDeinitLayer(void);

static cl_icd_dispatch next_layer;

static const cl_icd_dispatch *find_next_layer(const void *object)
{
    (void)object;
    return &next_layer;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return layer_answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

/* The timer calls the driver through the loader's code, which the program may close at any time. */
static void keep_loaded(const void *code)
{
    Dl_info library;
    if (dladdr(code, &library) && !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

static cl_int initialise(const void *loader, cl_uint offered, const cl_icd_dispatch *target, cl_uint *taken,
                         const cl_icd_dispatch **functions)
{
    if (!target || !taken || !functions || !layer_claim(find_next_layer))
        return CL_INVALID_VALUE;
    keep_loaded(loader);
    size_t known = sizeof next_layer / sizeof(void *), count = offered < known ? offered : known;
    memcpy(&next_layer, target, count * sizeof(void *));
    for (size_t offset = 0; offset < count * sizeof(void *); offset += sizeof(void *)) {
        void *own;
        memcpy(&own, (char *)&layer_functions + offset, sizeof own);
        if (!own)
            memcpy((char *)&layer_functions + offset, (char *)&next_layer + offset, sizeof own);
    }
    *taken = count;
    *functions = &layer_functions;
    layer_announce();
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                            const cl_icd_dispatch **layer_dispatch_ret)
{
    return initialise(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/* No property is defined. */
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret, const cl_ulong *properties)
{
    (void)properties;
    return initialise(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/* The loader unloads the drivers next. */
cl_int clDeinitLayer(void)
{
    lifetime_finish_with_driver();
    return CL_SUCCESS;
}
