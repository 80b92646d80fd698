// Built as libtorch_cpu.so, for launches.py: the names and threads by which gpprof knows PyTorch.
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <pthread.h>
#include <thread>

#define FRAME __attribute__((noipa))

__global__ void gemm(int *out)
{
    if (out)
        *out = 1;
}

static void spin_ms(int ms)
{
    auto now = [] {
        timespec time;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    };
    for (double end = now() + ms; now() < end;)
        for (volatile int i = 0; i < 100000; i = i + 1) {
        }
}

namespace at
{
namespace native
{
FRAME void addmm_out(int ms)
{
    gemm<<<1, 32>>>(nullptr);
    if (ms)
        spin_ms(ms);
}
} // namespace native
namespace _ops
{
struct mul_Tensor {
    FRAME static void call(int ms)
    {
        native::addmm_out(ms);
    }
};
struct linear {
    FRAME static void call(int ms)
    {
        mul_Tensor::call(ms);
    }
};
} // namespace _ops
} // namespace at

namespace torch::autograd
{
static thread_local int current_pass = -1;
static std::mutex &lock = *new std::mutex;
static std::condition_variable &changed = *new std::condition_variable;
static int asked, done, company;

int get_current_graph_task_id()
{
    return current_pass;
}

namespace generated
{
struct AddmmBackward0 {
    FRAME static void apply()
    {
        at::_ops::mul_Tensor::call(2);
    }
};
} // namespace generated

struct Engine {
    FRAME static void thread_init()
    {
        pthread_setname_np(pthread_self(), "pt_autograd_0");
        for (std::unique_lock<std::mutex> held(lock);; changed.notify_all()) {
            changed.wait(held, [] { return asked > done + company; });
            current_pass = done;
            generated::AddmmBackward0::apply();
            current_pass = -1;
            done = asked;
        }
    }
};
} // namespace torch::autograd

// A pass starts once `others` more threads have asked for it.
extern "C" void run_backward(int others)
{
    using namespace torch::autograd;
    std::unique_lock<std::mutex> held(lock);
    if (!asked)
        std::thread(Engine::thread_init).detach();
    int mine = ++asked;
    company = others;
    changed.notify_all();
    changed.wait(held, [=] { return done >= mine; });
}

extern "C" void linear(int ms)
{
    at::_ops::linear::call(ms);
}
