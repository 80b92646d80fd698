// Is its own CUPTI client, and checks when activity buffers are asked for and when they come back.
#include <algorithm>
#include <cupti.h>
#include <mutex>
#include <unistd.h>
#include <vector>

#include "require.h"

// The slow kernel lasts 0.7 s, and the stand-in's thread wakes several times in a pause.
constexpr unsigned SLOW_BLOCKS = 1 << 23, PAUSE_US = 200000;
constexpr size_t BUFFER_BYTES = 16 << 10;

struct Seen {
    size_t requests, records, untimed;
    std::vector<std::vector<uint32_t>> buffers; // the correlation ids in each
};

static std::mutex lock;
static Seen seen;
static size_t record_limit;

__global__ void idle()
{
}

static void on_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    REQUIRE(gettid() == getpid());
    std::lock_guard<std::mutex> guard(lock);
    seen.requests++;
    *buffer = static_cast<uint8_t *>(malloc(BUFFER_BYTES));
    *size = BUFFER_BYTES;
    *max_records = record_limit;
}

static void on_complete(CUcontext, uint32_t, uint8_t *buffer, size_t size, size_t used)
{
    REQUIRE(used <= size);
    std::lock_guard<std::mutex> guard(lock);
    seen.buffers.emplace_back();
    for (CUpti_Activity *record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        seen.records++;
        seen.untimed += kernel->start == 0 && kernel->end == 0;
        seen.buffers.back().push_back(kernel->correlationId);
    }
    free(buffer);
}

static Seen look()
{
    std::lock_guard<std::mutex> guard(lock);
    return seen;
}

static void begin(size_t limit)
{
    std::lock_guard<std::mutex> guard(lock);
    seen = {};
    record_limit = limit;
}

static void launch_and_wait(int count)
{
    for (int i = 0; i < count; i++)
        idle<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
}

static void only_full_buffers_come_unasked()
{
    begin(4);
    launch_and_wait(5);
    REQUIRE(look().requests == 2);
    while (look().records == 0)
        usleep(1000);
    usleep(PAUSE_US);
    REQUIRE(look().records == 4);
    CHECK(cuptiActivityFlushAll(0));
    REQUIRE(look().records == 5);
}

static void records_come_scrambled()
{
    begin(0);
    launch_and_wait(1000);
    CHECK(cuptiActivityFlushAll(0));
    Seen all = look();
    REQUIRE(all.records == 1000 && all.requests > 10 && all.buffers.size() == all.requests);
    REQUIRE(!std::is_sorted(all.buffers.begin(), all.buffers.end()));
    for (auto &ids : all.buffers)
        REQUIRE(ids.size() == 1 || !std::is_sorted(ids.begin(), ids.end()));
}

static void incomplete_record_holds_its_buffer_until_reset()
{
    begin(2);
    launch_and_wait(1);
    idle<<<SLOW_BLOCKS, 1024>>>();
    usleep(PAUSE_US);
    CHECK(cuptiActivityFlushAll(0));
    REQUIRE(look().records == 0);
    CHECK(cudaDeviceReset());
    CHECK(cuptiActivityFlushAll(0));
    REQUIRE(look().records == 2 && look().untimed == 0);
}

static void forced_flush_returns_all()
{
    begin(0);
    launch_and_wait(1);
    idle<<<SLOW_BLOCKS, 1024>>>();
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    REQUIRE(look().records == 2 && look().untimed == 1);
}

static void synchronize_and_flush(void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *data)
{
    if (static_cast<const CUpti_CallbackData *>(data)->callbackSite == CUPTI_API_ENTER) {
        CHECK(cuCtxSynchronize());
        CHECK(cuptiActivityFlushAll(0));
    }
}

// The callback is cuCtxSynchronize's own, so this also shows that a call inside one is not announced.
static void api_callback_may_synchronize_and_flush()
{
    CUpti_SubscriberHandle subscriber;
    CHECK(cuptiSubscribe(&subscriber, synchronize_and_flush, nullptr));
    CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize));
    begin(0);
    idle<<<SLOW_BLOCKS / 8, 1024>>>();
    CHECK(cuCtxSynchronize());
    REQUIRE(look().records == 1 && look().untimed == 0);
    CHECK(cuptiEnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
}

int main()
{
    CHECK(cudaDeviceSynchronize());
    CHECK(cuptiActivityRegisterCallbacks(on_request, on_complete));
    for (auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET})
        CHECK(cuptiActivityEnable(kind));
    only_full_buffers_come_unasked();
    records_come_scrambled();
    incomplete_record_holds_its_buffer_until_reset();
    api_callback_may_synchronize_and_flush();
    forced_flush_returns_all();
}
