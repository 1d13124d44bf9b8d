/* Declarations that only snug_init can find wrong. Built once for each. */
#include "support.h"

#ifdef TOO_MANY_TYPES
#define STATUS SNUG_TOO_MANY_TYPES
#define TYPE(name)                \
    SNUG_TYPE(name, struct node); \
    __attribute__((used)) static const void *const use_##name = &snug_type_##name
#define TIMES_8(each, name) \
    each(name##0);          \
    each(name##1);          \
    each(name##2);          \
    each(name##3);          \
    each(name##4);          \
    each(name##5);          \
    each(name##6);          \
    each(name##7)
/* A macro cannot be used inside its own expansion. */
#define TIMES_8_AGAIN(each, name) \
    each(name##0);                \
    each(name##1);                \
    each(name##2);                \
    each(name##3);                \
    each(name##4);                \
    each(name##5);                \
    each(name##6);                \
    each(name##7)
#define TYPES_8(name) TIMES_8(TYPE, name)
#define TYPES_64(name) TIMES_8_AGAIN(TYPES_8, name)
TYPES_64(a);
TYPES_64(b);
TYPES_64(c);
TYPES_64(d);
TYPES_64(e);
TYPES_64(f);
TYPES_64(g);
TYPES_64(h);
#elif defined(BLANK_TYPE) /* as in RAM that the start-up code has only cleared */
#define STATUS SNUG_BAD_SECTIONS
__asm__(".pushsection snug_types, \"awR\"\n.zero 64\n.popsection");
#elif defined(BLANK_ROOT)
#define STATUS SNUG_BAD_SECTIONS
__asm__(".pushsection snug_roots, \"awR\"\n.zero 24\n.popsection");
#else
#define STATUS SNUG_BAD_ROOT
static struct __attribute__((packed, aligned(8))) {
    char tag;
    void *pointer;
} packed;
SNUG_ROOT(packed.pointer);
#endif

static void the_heap_does_not_start(void)
{
    CHECK_EQ(snug_init(memory(), 4096), STATUS);
    CHECK(!snug_bytes(8));
}

int main(void)
{
    RUN(the_heap_does_not_start);
    return check_summary();
}
