/* What stands in for the C library. The hooks run between a call and the use of its arguments, in signal handlers and
 * inside malloc, where that library could change vector registers or errno, deadlock, or be counted itself. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define EXPORTED __attribute__((visibility("default")))

/* Returns a negative errno on failure. */
static inline long bare_syscall(long number, long a, long b, long c, long d, long e)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYSCALL_PADDED(number, a, b, c, d, e, ...)                                                                     \
    bare_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define SYSCALL(name, ...) SYSCALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)

static inline const char *bare_getenv(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        size_t same = 0;
        while (name[same] && name[same] == (*environment)[same])
            same++;
        if (!name[same] && (*environment)[same] == '=')
            return *environment + same + 1;
    }
    return NULL;
}

/* Reads lower-case digits, and passes the character after them. */
static inline uint64_t bare_take_hex(const char **text)
{
    uint64_t number = 0;
    for (char digit; (digit = **text);) {
        ++*text;
        if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f'))
            break;
        number = number << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return number;
}
