/* Forced into each unit of a program: debug information that takes several steps to read, and code for the linker to
 * discard, which then seems to lie over all that it keeps. */
#define MEMBERS_1(name) int name;
#define MEMBERS_4(name) MEMBERS_1(name##a) MEMBERS_1(name##b) MEMBERS_1(name##c) MEMBERS_1(name##d)
#define MEMBERS_16(name) MEMBERS_4(name##a) MEMBERS_4(name##b) MEMBERS_4(name##c) MEMBERS_4(name##d)
#define MEMBERS_64(name) MEMBERS_16(name##a) MEMBERS_16(name##b) MEMBERS_16(name##c) MEMBERS_16(name##d)
#define MEMBERS_256(name) MEMBERS_64(name##a) MEMBERS_64(name##b) MEMBERS_64(name##c) MEMBERS_64(name##d)
#define TYPES_1(name)                                                                                                  \
    static __attribute__((used)) struct name {                                                                         \
        MEMBERS_256(m)                                                                                                 \
    } * name;
#define TYPES_4(name) TYPES_1(name##a) TYPES_1(name##b) TYPES_1(name##c) TYPES_1(name##d)
#define TYPES_16(name) TYPES_4(name##a) TYPES_4(name##b) TYPES_4(name##c) TYPES_4(name##d)
#define TYPES_64(name) TYPES_16(name##a) TYPES_16(name##b) TYPES_16(name##c) TYPES_16(name##d)

TYPES_64(ballast_one_)
TYPES_64(ballast_two_)

static __attribute__((used)) void ballast_code(void)
{
    __asm__(".skip 131072");
}
