/* PC sampling's configuration attributes and its list of stall reasons. */
#include "sample_records.h"
#include "sampling_call.h"

#define ATTRIBUTE(name) CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name

enum { MIN_PERIOD = 5, MAX_PERIOD = 31 };

static bool settings_choose_counters(SamplerSettings *settings, const uint32_t *indexes, size_t count)
{
    size_t chosen = 0;
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
        size_t i = 0;
        while (i < count && indexes[i] != counter_index(counter))
            i++;
        chosen += i < count;
        settings->is_left_out[counter] = i == count && counter < COUNTER_SAMPLE_COUNT;
    }
    return count > 0 && chosen == count;
}

/* Returns false if the attribute or its value is invalid. */
static bool settings_write(SamplerSettings *settings, const CUpti_PCSamplingConfigurationInfo *info)
{
    const __typeof__(info->attributeData) *value = &info->attributeData;
    switch (info->attributeType) {
    case ATTRIBUTE(SAMPLING_PERIOD):
        settings->period = value->samplingPeriodData.samplingPeriod;
        return settings->period >= MIN_PERIOD && settings->period <= MAX_PERIOD;
    case ATTRIBUTE(STALL_REASON):
        return settings_choose_counters(settings, value->stallReasonData.pStallReasonIndex,
                                        value->stallReasonData.stallReasonCount);
    case ATTRIBUTE(SCRATCH_BUFFER_SIZE):
        return value->scratchBufferSizeData.scratchBufferSize > 0;
    case ATTRIBUTE(HARDWARE_BUFFER_SIZE):
        return value->hardwareBufferSizeData.hardwareBufferSize > 0;
    case ATTRIBUTE(COLLECTION_MODE):
        settings->mode = value->collectionModeData.collectionMode;
        return settings->mode == CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS ||
               settings->mode == CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED;
    case ATTRIBUTE(ENABLE_START_STOP_CONTROL):
        settings->has_start_stop = value->enableStartStopControlData.enableStartStopControl;
        return true;
    case ATTRIBUTE(SAMPLING_DATA_BUFFER):
        settings->buffer = value->samplingDataBufferData.samplingDataBuffer;
        records_check_buffer(settings->buffer);
        return true;
    case ATTRIBUTE(WORKER_THREAD_PERIODIC_SLEEP_SPAN):
        settings->sleep_ms = value->workerThreadPeriodicSleepSpanData.workerThreadPeriodicSleepSpan;
        return settings->sleep_ms > 0;
    default:
        return false;
    }
}

static CUptiResult sampler_configure(Sampler *sampler, const CUpti_PCSamplingConfigurationInfoParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t i = 0; i < parameters->numAttributes; i++) {
        CUpti_PCSamplingConfigurationInfo *info = &parameters->pPCSamplingConfigurationInfo[i];
        SamplerSettings changed = sampler->settings;
        info->attributeStatus = CUPTI_SUCCESS;
        if (settings_write(&changed, info))
            sampler->settings = changed;
        else
            result = info->attributeStatus = CUPTI_ERROR_INVALID_PARAMETER;
    }
    sampler->is_collecting = sampler->settings.has_reasons && !sampler->settings.has_start_stop;
    return result;
}

static CUptiResult sampler_describe(const Sampler *sampler, const CUpti_PCSamplingConfigurationInfoParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    for (size_t i = 0; i < parameters->numAttributes; i++) {
        CUpti_PCSamplingConfigurationInfo *info = &parameters->pPCSamplingConfigurationInfo[i];
        if (info->attributeType != ATTRIBUTE(SAMPLING_PERIOD))
            standin_fail("reading sampling attribute %d is not modelled", info->attributeType);
        info->attributeData.samplingPeriodData.samplingPeriod = sampler->settings.period;
        info->attributeStatus = CUPTI_SUCCESS;
    }
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_count_reasons(const Sampler *sampler,
                                         const CUpti_PCSamplingGetNumStallReasonsParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    *parameters->numStallReasons = sampler->settings.has_reasons ? COUNTER_COUNT : 0;
    return CUPTI_SUCCESS;
}

static CUptiResult sampler_list_reasons(const Sampler *sampler, const CUpti_PCSamplingGetStallReasonsParams *parameters)
{
    sampling_require_enabled(sampler, parameters->ctx);
    if (!sampler->settings.has_reasons || parameters->numStallReasons == 0)
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t i = 0; i < parameters->numStallReasons && i < COUNTER_COUNT; i++) {
        if (!parameters->stallReasons[i])
            standin_misuse("no room for the name of stall reason %zu", i);
        parameters->stallReasonIndex[i] = counter_index(counter_at(i));
        counter_name(counter_at(i), parameters->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingConfigurationInfoParamsSize, sampler_configure);
}

CUptiResult cuptiPCSamplingGetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingConfigurationInfoParamsSize, sampler_describe);
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingGetNumStallReasonsParamsSize, sampler_count_reasons);
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *pParams)
{
    SAMPLING_CALL(pParams, CUpti_PCSamplingGetStallReasonsParamsSize, sampler_list_reasons);
}
