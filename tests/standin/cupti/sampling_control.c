/* Switching PC sampling on and off, and draining it. */
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "../common/faults.h"
#include "real_cupti.h"
#include "sample_records.h"
#include "sampling_call.h"
#include "session.h"

enum { FIRST_VERSION_WITH_TRACING = 26, FULL_BUFFER_STRIDE = 3, MILLISECOND_NS = 1000000 };

static const SamplerSettings DEFAULTS = {
    .period = 11, .sleep_ms = 100, .mode = CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};

static CUptiResult sampler_enable(Sampler *sampler, const CUpti_PCSamplingEnableParams *parameters)
{
    sampling_require_quiet();
    if (session_version() < FIRST_VERSION_WITH_TRACING)
        standin_misuse("sampling enabled with CUPTI version %u, below 26", session_version());
    if (sampler->context)
        standin_misuse("a second context sampled on one GPU, or the same one twice");
    bool has_reasons = stall_reasons_load();
    if (fault_is_on(FAULT_COUNTERS_BUSY))
        return CUPTI_ERROR_HARDWARE_BUSY;
    records_lose(sampler, UINT64_MAX);
    sampler->record_count = 0;
    sampler->settings = DEFAULTS;
    sampler->settings.has_reasons = has_reasons;
    sampler->is_collecting = has_reasons;
    RELAXED_STORE(&sampler->awaits_drain, false);
    sampler->context = parameters->ctx;
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_disable(Sampler *sampler, const CUpti_PCSamplingDisableParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    sampling_require_quiet();
    while (fault_is_on(FAULT_DISABLE_HANGS))
        pause();
    sampler->context = NULL;
    if (sampler->settings.buffer && !fault_is_on(FAULT_OTHER_PROCESS)) {
        records_check_buffer(sampler->settings.buffer);
        records_decode(sampler, clock_now_ns());
        records_hand_over(sampler, sampler->settings.buffer);
    }
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_switch(Sampler *sampler, CUcontext context, bool is_on)
{
    sampling_require_enabled(sampler, context);
    sampling_require_quiet();
    if (!sampler->settings.has_start_stop || !sampler->settings.has_reasons || sampler->is_collecting == is_on)
        return CUPTI_ERROR_INVALID_OPERATION;
    sampler->is_collecting = is_on;
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_start(Sampler *sampler, const CUpti_PCSamplingStartParams *parameters)
{
    sampler->range_id++;
    return sampler_switch(sampler, parameters->ctx, true);
}

static CUptiResult sampler_stop(Sampler *sampler, const CUpti_PCSamplingStopParams *parameters)
{
    CUptiResult result = sampler_switch(sampler, parameters->ctx, false);
    if (result != CUPTI_SUCCESS)
        return result;
    if (fault_is_on(FAULT_OTHER_PROCESS))
        return CUPTI_ERROR_UNKNOWN;
    records_decode(sampler, UINT64_MAX);
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_overflow(Sampler *sampler, CUpti_PCSamplingData *data, uint64_t time_ns)
{
    records_lose(sampler, time_ns);
    data->totalNumPcs = data->remainingNumPcs = data->totalSamples = 0;
    data->hardwareBufferFull = true;
    return CUPTI_ERROR_OUT_OF_MEMORY;
}

static void drain_hang_if_due(void)
{
    static _Atomic size_t drains_seen;
    if (fault_is_on(FAULT_GET_DATA_HANGS) && RELAXED_ADD(&drains_seen, 1) == 1)
        for (;;)
            pause();
}

static CUptiResult sampler_drain(Sampler *sampler, const CUpti_PCSamplingGetDataParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    CUpti_PCSamplingData *data = parameters->pcSamplingData, *configured = sampler->settings.buffer;
    if (!configured)
        standin_misuse("cuptiPCSamplingGetData called with no SAMPLING_DATA_BUFFER configured");
    records_check_buffer(configured);
    records_check_buffer(data);
    RELAXED_STORE(&sampler->awaits_drain, false);
    drain_hang_if_due();
    if (fault_is_on(FAULT_OTHER_PROCESS))
        return CUPTI_ERROR_UNKNOWN;
    uint64_t decoded_ns = clock_now_ns() - (uint64_t)sampler->settings.sleep_ms * MILLISECOND_NS;
    if (fault_is_on(FAULT_BUFFER_FULL) && sampler->drains++ % FULL_BUFFER_STRIDE == 0)
        return sampler_overflow(sampler, data, decoded_ns);
    records_decode(sampler, decoded_ns);
    records_hand_over(sampler, data);
    /* What did not fit waits in the configuration buffer, where a client that reads both counts it twice. */
    if (data != configured) {
        records_show(sampler, configured);
        data->remainingNumPcs = configured->remainingNumPcs;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingEnableParamsSize, sampler_enable);
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingDisableParamsSize, sampler_disable);
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingStartParamsSize, sampler_start);
}

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingStopParamsSize, sampler_stop);
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingGetDataParamsSize, sampler_drain);
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *pParams)
{
    session_enter(__func__);
    if (pParams->size != CUpti_GetCubinCrcParamsSize)
        standin_misuse("%s called with a size of %zu", __func__, pParams->size);
    if (!pParams->cubin || pParams->cubinSize < SELFMAG || memcmp(pParams->cubin, ELFMAG, SELFMAG) != 0)
        standin_misuse("%s called with no cubin; a module's image lasts only as long as its callback", __func__);
    pParams->cubinCrc = real_cupti_crc(pParams->cubin, pParams->cubinSize);
    return CUPTI_SUCCESS;
}
