#include "report/code/opencl_code.h"

#include "profile/opencl_modules.h"

bool opencl_is_named_like_api(const char *name)
{
    return g_str_has_prefix(name, "cl") && g_ascii_isupper(name[2]);
}

CodeRole opencl_role(const FunctionRow *function, const char *module, bool only_opencl)
{
    const char *name = function->name;
    if (g_str_equal(module, OPENCL_LAYER_NAME))
        return g_str_has_prefix(name, LAYER_PREFIX) ? ROLE_API : ROLE_PROFILER;
    if (module_is_opencl_loader(module) || module_is_opencl_driver(module) ||
        (only_opencl && has_any_prefix(module, LIST("libmali", "libMali", "libcuda.so", NVIDIA_COMPILERS))))
        return opencl_is_named_like_api(name) ? ROLE_API : ROLE_RUNTIME;
    return g_str_has_prefix(name, "cl::") && !g_str_has_prefix(name, "cl::sycl::") ? ROLE_BINDING : 0;
}

bool opencl_is_compiler(const char *module)
{
    return has_any_prefix(module, LIST("libLLVM", "libclang", "libigc", "libamd_comgr", NVIDIA_COMPILERS));
}
