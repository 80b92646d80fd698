
#include "base/system/agent_path.h"
#include "base/system/child_trial.h"
#include "base/system/runtime_paths.h"
#include "base/system/temporary_folder.h"
#include "cli/doctor/doctor.h"
#include "gpu/injection.h"
#include "gpu/opencl/loader.h"

#define LAYERS "OpenCL layers"

static void describe(const OpenclTrial *trial, const char *mishap, bool layer_began)
{
    g_autofree char *own_layer = agent_path(OPENCL_LAYER_NAME);
    if (mishap) {
        doctor_finding(LAYERS, FINDING_FAILED, "the ICD loader or one of its drivers %s", mishap);
        doctor_fix(FIX_AS_ROOT, "reinstall or remove the drivers that /etc/OpenCL/vendors lists");
    } else if (!trial->loader[0]) {
        doctor_finding(LAYERS, FINDING_ABSENT, "there is no libOpenCL.so.1, which only OpenCL programs need");
    } else if (!trial->platform_count) {
        doctor_finding(LAYERS, FINDING_ABSENT, "%s finds no OpenCL platform to try them on", trial->loader);
    } else if (!g_file_test(own_layer, G_FILE_TEST_IS_REGULAR)) {
        doctor_finding(LAYERS, FINDING_LIMITED, "this gpprof lacks %s, so OpenCL work is not timed", own_layer);
        if (agent_folder_is_missing())
            doctor_fix(FIX_AS_USER, MISSING_FOLDER_CURE);
        else
            doctor_fix(FIX_AS_ROOT, "apt-get install opencl-c-headers, and build gpprof again");
    } else if (layer_began) {
        doctor_finding(LAYERS, FINDING_OK, "%s starts gpprof's layer, so OpenCL work is timed", trial->loader);
    } else {
        doctor_finding(LAYERS, FINDING_LIMITED, "%s does not start gpprof's layer, so OpenCL work is not timed",
                       trial->loader);
        doctor_fix(
            FIX_AS_USER,
            "put the folder of ocl-icd 2.3 or later first in LD_LIBRARY_PATH (conda install -c conda-forge ocl-icd)");
        doctor_fix(FIX_AS_ROOT, "apt-get install ocl-icd-libopencl1, and remove any other libOpenCL.so.1");
    }
}

void doctor_check_opencl(void)
{
    g_autofree char *parent = temporary_folder();
    /* The layer sends nothing before a context is made, so the channel needs no handler. */
    Receiver *receiver = receiver_create(parent, (ReceiverHandler){0});
    if (!receiver) {
        doctor_finding(LAYERS, FINDING_ABSENT, "they cannot be tried without writing to %s", parent);
        return;
    }
    g_auto(GStrv) environment = g_environ_setenv(gpu_injection_add_layer(g_get_environ(), receiver, true),
                                                 CHANNEL_FOLDER_VARIABLE, receiver_folder(receiver), TRUE);
    OpenclTrial trial = {.environment = environment};
    g_autofree char *mishap = child_trial_run(opencl_loader_try, &trial, sizeof trial);
    describe(&trial, mishap, gpu_injection_layer_began(receiver));
    receiver_destroy(receiver);
}
