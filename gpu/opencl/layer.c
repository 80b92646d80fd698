#include "gpu/opencl/layer.h"

#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <string.h>

cl_icd_dispatch layer_functions, driver;

cl_int layer_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value && size)
        memcpy(value, answer, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return layer_answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                            const cl_icd_dispatch **layer_dispatch_ret)
{
    /* Set up twice, the layer would call itself. */
    static atomic_flag in_use = ATOMIC_FLAG_INIT;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret || atomic_flag_test_and_set(&in_use))
        return CL_INVALID_VALUE;

    size_t known = sizeof driver / sizeof(void *), count = num_entries < known ? num_entries : known;
    memcpy(&driver, target_dispatch, count * sizeof(void *));
    for (size_t offset = 0; offset < count * sizeof(void *); offset += sizeof(void *)) {
        void *own;
        memcpy(&own, (char *)&layer_functions + offset, sizeof own);
        if (!own)
            memcpy((char *)&layer_functions + offset, (char *)&driver + offset, sizeof own);
    }
    *num_entries_ret = count;
    *layer_dispatch_ret = &layer_functions;
    return CL_SUCCESS;
}
