// Blocks one thread on each kind of thing, in a function named after it, for 300 ms.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "../spin.h"

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, retaken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t signalled = PTHREAD_COND_INITIALIZER;
pthread_mutex_t inheriting;
static sem_t slots;
static pthread_barrier_t gate;
static std::once_flag set_up;

namespace store
{
struct Queue {
    long head;
    std::mutex lock;
};
struct Base {
    long generation;
    std::shared_mutex table;
};
struct Pool : Base {
    Queue queues[3][4];
    std::mutex sleep;
    std::condition_variable work;
} pool;
} // namespace store
using store::pool;
static std::array<std::mutex, 8> stripes;

static std::atomic<int> started;
static std::atomic<bool> done;

// Each keeps its frame, by what it does after the wait.
#define WAITER(name, ...)                                                                                              \
    NOINLINE void name()                                                                                               \
    {                                                                                                                  \
        started++;                                                                                                     \
        __VA_ARGS__;                                                                                                   \
        started--;                                                                                                     \
    }

static std::unique_ptr<std::mutex> on_heap;
static std::future<void> result;

WAITER(for_plain, pthread_mutex_lock(&plain); pthread_mutex_unlock(&plain))
WAITER(for_inheriting, pthread_mutex_lock(&inheriting); pthread_mutex_unlock(&inheriting))
WAITER(for_member, std::lock_guard<std::mutex> hold(pool.queues[1][2].lock))
WAITER(for_element, std::lock_guard<std::mutex> hold(stripes[5]))
WAITER(for_heap, std::lock_guard<std::mutex> hold(*on_heap))
WAITER(for_rwlock, std::shared_lock<std::shared_mutex> hold(pool.table))
WAITER(for_condition, std::unique_lock<std::mutex> hold(pool.sleep); while (!done) pool.work.wait(hold))
WAITER(for_semaphore, sem_wait(&slots))
WAITER(for_barrier, pthread_barrier_wait(&gate))
WAITER(for_stream, flockfile(stdout); funlockfile(stdout))
WAITER(for_future, result.wait())
WAITER(for_once, std::call_once(set_up, [] {}))

NOINLINE void for_retaken()
{
    pthread_mutex_lock(&retaken);
    started++;
    pthread_cond_wait(&signalled, &retaken);
    pthread_mutex_unlock(&retaken);
}

NOINLINE void for_join(pthread_t thread)
{
    pthread_join(thread, nullptr);
    KEEP_FRAME();
}

static void lock_all(void (*c_lock)(pthread_mutex_t *), void (std::mutex::*cpp_lock)())
{
    c_lock(&plain);
    c_lock(&inheriting);
    for (std::mutex *mutex : {&pool.queues[1][2].lock, &stripes[5], on_heap.get()})
        (mutex->*cpp_lock)();
}

static void hold_up(std::vector<std::thread> &threads)
{
    for (auto waiter : {for_plain, for_inheriting, for_member, for_element, for_heap, for_rwlock, for_condition,
                        for_semaphore, for_barrier, for_stream, for_future, for_once, for_retaken})
        threads.emplace_back(waiter);
    while (started < (int)threads.size())
        usleep(1000);
    pthread_mutex_lock(&retaken);
    pthread_cond_signal(&signalled);
    usleep(300000);
    pthread_mutex_unlock(&retaken);
}

static void *run(void *)
{
    std::promise<void> promise;
    std::vector<std::thread> threads;
    result = promise.get_future();
    lock_all([](pthread_mutex_t *mutex) { pthread_mutex_lock(mutex); }, &std::mutex::lock);
    pool.table.lock();
    flockfile(stdout);
    std::call_once(set_up, hold_up, threads);

    funlockfile(stdout);
    pool.table.unlock();
    lock_all([](pthread_mutex_t *mutex) { pthread_mutex_unlock(mutex); }, &std::mutex::unlock);
    promise.set_value();
    pool.sleep.lock();
    done = true;
    pool.sleep.unlock();
    pool.work.notify_all();
    sem_post(&slots);
    pthread_barrier_wait(&gate);
    for (std::thread &thread : threads)
        thread.join();
    return nullptr;
}

int main()
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting, &attributes);
    sem_init(&slots, 0, 0);
    pthread_barrier_init(&gate, nullptr, 2);
    on_heap = std::make_unique<std::mutex>();
    pthread_t holder;
    pthread_create(&holder, nullptr, run, nullptr);
    for_join(holder);
}
