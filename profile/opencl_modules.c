#include "profile/opencl_modules.h"

#include <glib.h>

bool module_is_opencl_loader(const char *name)
{
    /* Python's wheels bring copies, named libOpenCL-HASH.so. */
    return g_str_has_prefix(name, "libOpenCL.so") || g_str_has_prefix(name, "libOpenCL-");
}

bool module_is_opencl_driver(const char *name)
{
    static const char *const prefixes[] = {"libpocl.",   "libpocl-",    "libnvidia-opencl", "libamdocl",
                                           "libigdrcl.", "libintelocl", "libMesaOpenCL",    "libRusticlOpenCL"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}
