#include "base/system/worker.h"

#include <unistd.h>

#include "base/system/nursery.h"
#include "base/system/watchdog.h"

struct Worker {
    const WorkerRole *role;
    int socket;  /* -1 while the worker has no process. */
    void *state; /* The role's state, where requests are answered in the calling thread. */
};

static bool answer(const WorkerRole *role, void **state, const GByteArray *request, Descriptors descriptors,
                   GByteArray *reply)
{
    g_byte_array_set_size(reply, 0);
    return role->answer(state, (ByteReader){.next = request->data, .left = request->len}, descriptors, reply);
}

/* Nothing is freed, since the process ends. */
static void serve(int socket, const void *context)
{
    const WorkerRole *role = context;
    void *state = NULL;
    GByteArray *request = g_byte_array_new(), *reply = g_byte_array_new();
    watchdog_enable();
    for (Descriptors descriptors; socket_message_receive(socket, request, &descriptors);) {
        watchdog_start(role->cpu_ms);
        if (!answer(role, &state, request, descriptors, reply))
            descriptors_close(&descriptors);
        watchdog_stop();
        if (!socket_message_send(socket, reply->data, reply->len, NO_DESCRIPTORS))
            return;
    }
}

Worker *worker_create(const WorkerRole *role)
{
    return g_memdup2(&(Worker){.role = role, .socket = -1}, sizeof(Worker));
}

void worker_dismiss(Worker *worker)
{
    if (worker->socket >= 0)
        close(worker->socket);
    worker->socket = -1;
}

void worker_destroy(Worker *worker)
{
    if (!worker)
        return;
    worker_dismiss(worker);
    if (worker->state)
        worker->role->destroy_state(worker->state);
    g_free(worker);
}

static bool ask_process(Worker *worker, const GByteArray *request, Descriptors descriptors, GByteArray *reply)
{
    Descriptors none;
    if (socket_message_send(worker->socket, request->data, request->len, descriptors) &&
        socket_message_receive(worker->socket, reply, &none))
        return true;
    worker_dismiss(worker);
    return false;
}

bool worker_ask(Worker *worker, const GByteArray *request, Descriptors descriptors, GByteArray *reply)
{
    if (worker->socket >= 0 && ask_process(worker, request, descriptors, reply))
        return true;
    if (!worker->state)
        worker->socket = nursery_spawn(worker->role->name, serve, worker->role);
    if (worker->socket >= 0)
        return ask_process(worker, request, descriptors, reply);
    answer(worker->role, &worker->state, request, descriptors, reply);
    return true;
}
