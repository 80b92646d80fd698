#include "gpu/agent/cuda/cubins.h"

#include <errno.h>
#include <stdlib.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/cuda/cupti_library.h"

typedef struct KeptCubin {
    struct KeptCubin *next;
    size_t size;
    unsigned char bytes[];
} KeptCubin;

static _Atomic(KeptCubin *) kept;

void cubins_keep(const void *bytes, size_t size)
{
    KeptCubin *cubin = bytes && size ? malloc(sizeof *cubin + size) : NULL;
    if (!cubin)
        return;
    cubin->size = size;
    memcpy(cubin->bytes, bytes, size);
    cubin->next = kept;
    while (!atomic_compare_exchange_weak(&kept, &cubin->next, cubin))
        continue;
}

void cubins_send(void)
{
    for (KeptCubin *cubin = atomic_exchange(&kept, NULL), *next; cubin; cubin = next) {
        CUpti_GetCubinCrcParams params = {CUpti_GetCubinCrcParamsSize, cubin->size, cubin->bytes, 0};
        if (!cupti.failed && cupti.GetCubinCrc(&params) == CUPTI_SUCCESS &&
            !agent_send_code_image(params.cubinCrc, cubin->bytes, cubin->size) && errno != EEXIST)
            agent_notice("Some kernels have no source lines: cannot save their code (%s); set TMPDIR to a folder with "
                         "room.",
                         strerror(errno));
        next = cubin->next;
        free(cubin);
    }
}
