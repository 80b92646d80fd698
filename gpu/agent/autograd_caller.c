#include "gpu/agent/autograd_caller.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "gpu/agent/python_stack.h"

#define THREAD_PREFIX "pt_autograd_"
#define WAITING_FUNCTION "_engine_run_backward"
/* torch::autograd::get_current_graph_task_id(), which numbers the passes, and is negative between them. */
#define PASS_FUNCTION "_ZN5torch8autograd25get_current_graph_task_idEv"

enum { BLOCK_BYTES = 1024, BLOCKS = 4, TRIES = 8, UNREADABLE = -1, NOT_WAITING = -2 };

typedef int PassFunction(void);

/* Other threads run on, and may unmap their frames at any moment, so the kernel copies what is read of them. */
typedef struct {
    PythonMemory memory;
    pid_t pid;
    unsigned copies;
    uint64_t starts[BLOCKS];
    char bytes[BLOCKS][BLOCK_BYTES];
} Copier;

static bool copy_bytes(pid_t pid, uint64_t address, void *copy, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){copy, size}, 1, &(struct iovec){(void *)address, size}, 1, 0) ==
           (ssize_t)size;
}

static bool read_copied(PythonMemory *memory, uint64_t address, void *copy, size_t size)
{
    Copier *copier = (Copier *)memory;
    uint64_t start = address - address % BLOCK_BYTES;
    if (!start || address - start + size > BLOCK_BYTES)
        return copy_bytes(copier->pid, address, copy, size);
    unsigned block = 0;
    while (block < BLOCKS && copier->starts[block] != start)
        block++;
    if (block == BLOCKS) {
        block = copier->copies++ % BLOCKS;
        copier->starts[block] = copy_bytes(copier->pid, start, copier->bytes[block], BLOCK_BYTES) ? start : 0;
    }
    memcpy(copy, copier->bytes[block] + (address - start), size);
    return copier->starts[block];
}

/* Names cost several system calls each, so the function is known by its digest once it has been sent. */
static int is_waiting_code(Copier *copier, uint64_t code, int64_t waiting_digest)
{
    int64_t digest = python_own_digest(code);
    return digest >= 0 && waiting_digest >= 0
               ? digest == waiting_digest
               : python_code_has_name(python_own(), &copier->memory, code, WAITING_FUNCTION);
}

/* Reads a thread's stack, and returns the index of its innermost frame of that function; UNREADABLE; or NOT_WAITING. */
static int find_waiting_frame(Copier *copier, uint64_t state, int64_t waiting_digest, PythonStack *stack)
{
    python_stack_read(python_own(), &copier->memory, state, stack, LAUNCH_PYTHON_FRAMES);
    for (uint32_t i = 0; i < stack->count; i++) {
        int is_waiting = is_waiting_code(copier, stack->frames[i].code, waiting_digest);
        if (is_waiting)
            return is_waiting > 0 ? (int)i : UNREADABLE;
    }
    return stack->is_cut ? UNREADABLE : NOT_WAITING;
}

static __attribute__((noinline)) uint64_t find_caller(void)
{
    static _Atomic int64_t waiting_digest = -1;
    Copier copier = {.memory = {.read = read_copied}, .pid = getpid()};
    PythonStackRoom room;
    PythonStates states = {0};
    uint64_t key = 0, own_state = python_own_state(NULL);
    while (python_next_state(python_own(), &copier.memory, &states)) {
        int frame = states.state == own_state ? NOT_WAITING : UNREADABLE;
        for (int try = 0; try < TRIES && frame == UNREADABLE; try++) {
            if (try)
                memset(copier.starts, 0, sizeof copier.starts);
            frame = find_waiting_frame(&copier, states.state, waiting_digest, &room.stack);
        }
        if (frame == NOT_WAITING)
            continue;
        if (frame == UNREADABLE || key)
            return 0;
        room.stack.count -= frame;
        memmove(room.stack.frames, room.stack.frames + frame, room.stack.count * sizeof(PythonFrame));
        if (!(key = python_stack_define(&copier.memory, &room.stack)))
            return 0;
        waiting_digest = python_own_digest(room.stack.frames[0].code);
    }
    return states.state ? 0 : key;
}

static PassFunction *find_pass_function(void)
{
    char name[16] = "";
    if (prctl(PR_GET_NAME, name) != 0 || strncmp(name, THREAD_PREFIX, strlen(THREAD_PREFIX)) != 0)
        return NULL;
    void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    return library ? (PassFunction *)dlsym(library, PASS_FUNCTION) : NULL;
}

uint64_t autograd_caller_key(void)
{
    static _Thread_local struct {
        bool is_known;
        PassFunction *current_pass;
        int pass;
        uint64_t key;
    } thread;
    if (!thread.is_known)
        thread = (__typeof__(thread)){true, find_pass_function(), -1, 0};
    int pass = thread.current_pass ? thread.current_pass() : -1;
    if (pass >= 0 && pass != thread.pass) {
        int program_errno = errno;
        thread.pass = pass;
        thread.key = find_caller();
        errno = program_errno;
    }
    return pass >= 0 ? thread.key : 0;
}
