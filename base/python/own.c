#include "base/python/own.h"

enum { BUCKET_BITS = 13, WAYS = 4, SERIAL_BITS = 16, FIRST_WITH_LAZY_STATE = 15 };

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE_WEAK(field, name) extern const char name[] __attribute__((weak, visibility("default")));
PYTHON_SYMBOLS(DECLARE_WEAK)

#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define POKE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

typedef void Destructor(void *object);

static PythonInterpreter python;
static bool is_found, is_finding;
static Destructor *destroy_code;
/* A stamp is an address and a serial number. One that is pushed out of its bucket is just sent again. */
static uint64_t stamps[1 << BUCKET_BITS][WAYS];
static uint16_t last_serial;

static uint64_t *bucket_of(uint64_t address)
{
    return stamps[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

static void forget_and_destroy(void *code)
{
    uint64_t *bucket = bucket_of((uintptr_t)code);
    for (int way = 0; way < WAYS; way++)
        if (PEEK(bucket[way]) >> SERIAL_BITS == (uintptr_t)code)
            POKE(bucket[way], 0);
    destroy_code(code);
}

static void find(PythonLookup *lookup, void *context)
{
    if (lookup && !lookup(context, "_PyRuntime"))
        return;
#define LOOK_UP(field, name) python.symbols.field = (uintptr_t)(lookup ? lookup(context, #name) : (name));
    PYTHON_SYMBOLS(LOOK_UP)
    if (!python_identify(&python, NULL))
        return;
    Destructor **slot = (Destructor **)(python.symbols.code_type + python.layout.type_dealloc);
    destroy_code = PEEK(*slot);
    while (!__atomic_compare_exchange_n(slot, &destroy_code, forget_and_destroy, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
        continue;
    POKE(is_found, true);
}

const PythonInterpreter *python_own_find(PythonLookup *lookup, void *context)
{
    if (!PEEK(is_found) && !__atomic_exchange_n(&is_finding, true, __ATOMIC_ACQUIRE)) {
        if (!PEEK(is_found))
            find(lookup, context);
        POKE(is_finding, false);
    }
    return python_own();
}

const PythonInterpreter *python_own(void)
{
    return PEEK(is_found) ? &python : NULL;
}

void python_own_lose(void)
{
    POKE(is_found, false);
    python_own_forget_sent();
}

static bool is_same_thread(PythonMemory *memory, uint64_t thread, uint64_t wanted)
{
    (void)memory;
    return thread == wanted;
}

/* Declared here, since nothing else of the C library is used. It only reads a register. */
extern unsigned long pthread_self(void);

uint64_t python_own_state(PythonMemory *memory)
{
    /* From 3.15 the state is in thread-local storage, which a library's first use may allocate. */
    if (memory && python.layout.minor >= FIRST_WITH_LAZY_STATE)
        return python_find_state(&python, memory, is_same_thread, pthread_self());
    return ((uint64_t(*)(void))python.symbols.get_own_state)();
}

uint64_t python_own_stamp(uint64_t address)
{
    const uint64_t *bucket = bucket_of(address);
    for (int way = 0; way < WAYS; way++) {
        uint64_t stamp = PEEK(bucket[way]);
        if (stamp >> SERIAL_BITS == address)
            return stamp;
    }
    return 0;
}

bool python_own_knows(uint64_t address)
{
    return python_own_stamp(address) != 0;
}

void python_own_note_sent(uint64_t address)
{
    if (python_own_knows(address))
        return;
    uint64_t *bucket = bucket_of(address);
    uint16_t serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    int way = 0;
    while (way < WAYS && PEEK(bucket[way]))
        way++;
    POKE(bucket[way < WAYS ? way : serial % WAYS], address << SERIAL_BITS | serial);
}

void python_own_forget_sent(void)
{
    for (uint64_t(*bucket)[WAYS] = stamps; destroy_code && bucket < stamps + (1 << BUCKET_BITS); bucket++)
        for (int way = 0; way < WAYS; way++)
            if (PEEK((*bucket)[way]))
                POKE((*bucket)[way], 0);
}
