/** @file
 * Snug for C++17, with or without exceptions and RTTI. */
#ifndef SNUG_HPP
#define SNUG_HPP

#include "snug_final.h"

#include "detail/data.h"

#include <new>
#include <type_traits>

/** Declares a class's pointer members, as SNUG_TYPE() does for a struct.
 *
 * Write `SNUG_MEMBERS(class name, pointer members...)` anywhere in a class or a class template.
 * The members may be private. The class may have up to 31 words, and a derived class needs its own
 * list. The list is checked as that of SNUG_TYPE() is. */
#define SNUG_MEMBERS(...) SNUG_DEFINE_CLASS(false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Like SNUG_MEMBERS(), and promises that a trivially copyable class holds no other heap pointers.
 * tools/snug_declare.py finds omissions. */
#define SNUG_EXACT_MEMBERS(...) SNUG_DEFINE_CLASS(true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Snug's C++ interface. */
namespace snug
{
/** @cond INTERNAL */
namespace detail
{
/* An object that cannot be moved by bytes is followed by a scanned word that points to it. That
 * pins it while it lives, and does not keep it alive. */
template <class T> constexpr bool stays = !std::is_trivially_copyable_v<T>;
template <class T> constexpr size_t own_words = SNUG_WORDS(sizeof(T) + sizeof(void *) - 1);
template <class T> constexpr size_t words = own_words<T> + stays<T>;

struct access {
    template <class T, class = void> struct is_declared : std::false_type {
    };
    template <class T>
    struct is_declared<T, std::enable_if_t<std::is_same_v<typename T::snug_class, T>>>
        : std::true_type {
    };

    template <class T> static void *allocate()
    {
        if constexpr (is_declared<T>::value) {
            return SNUG_NEW_ENTRY(SNUG_GRANULES(words<T> * sizeof(void *)))(T::snug_record());
        } else {
            return snug_alloc(words<T> * sizeof(void *));
        }
    }
};

/* If a constructor throws, there is nothing to destroy. */
struct construction {
    snug_finaliser *destructor; /* NOLINT(misc-non-private-member-variables-in-classes) */

    ~construction()
    {
        if (destructor) {
            snug_cancel_finaliser(destructor);
        }
    }
};

template <class T> void destroy(void *object)
{
    static_cast<T *>(object)->~T();
}
} // namespace detail
/** @endcond */

/** Constructs a T in the heap from `arguments`.
 *
 * Words that SNUG_MEMBERS() has not declared are scanned. A T that is not trivially copyable never
 * moves, and takes one more word. Its destructor is a finaliser, so it runs in
 * snug_run_finalisers(), and other dead objects may have been destroyed before it.
 *
 * @return nullptr, with no constructor run, if memory is out. */
template <class T, class... Arguments> T *make(Arguments &&...arguments)
{
    using Plain = std::remove_cv_t<T>;
    constexpr bool has_constructor = std::is_constructible_v<T, Arguments...>;

    if constexpr (std::is_array_v<T>) {
        static_assert(!std::is_array_v<T>, "snug::make makes one object: use std::array");
        return nullptr;
    } else if constexpr (alignof(T) > SNUG_GRANULE_BYTES) {
        static_assert(!sizeof(T), "objects are aligned to 8 bytes; use a fixed block for more");
        return nullptr;
    } else if constexpr (!has_constructor && !std::is_aggregate_v<T>) {
        static_assert(has_constructor, "snug::make needs a public constructor for these "
                                       "arguments and a public destructor, in no abstract class");
        return nullptr;
    } else {
        void *const memory = detail::access::allocate<Plain>();

        if (!memory) {
            return nullptr;
        }
        if constexpr (detail::stays<Plain>) {
            static_cast<void *volatile *>(memory)[detail::own_words<Plain>] = memory;
        }

        const auto construct = [&]() -> T * {
            if constexpr (has_constructor) {
                return ::new (memory) Plain(static_cast<Arguments &&>(arguments)...);
            } else {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
                return ::new (memory) Plain{static_cast<Arguments &&>(arguments)...};
#pragma GCC diagnostic pop
            }
        };
        if constexpr (std::is_trivially_destructible_v<T>) {
            return construct();
        } else {
            detail::construction pending{snug_add_finaliser(memory, detail::destroy<Plain>)};
            T *const object = pending.destructor ? construct() : nullptr;

            pending.destructor = nullptr;
            return object;
        }
    }
}

/** An allocator for the standard containers. Their memory is scanned unless it holds numbers, and
 * the container's own pointers pin it. */
template <class T> struct allocator {
    using value_type = T; /**< The type of an element. */

    allocator() = default;
    /** Converts from an allocator of another type. */
    template <class Other> constexpr allocator(const allocator<Other> &) noexcept
    {
    }

    /** Allocates `count` elements. If memory is out it throws std::bad_alloc, or without exceptions
     * calls snug_panic(). */
    T *allocate(size_t count)
    {
        static_assert(alignof(T) <= SNUG_GRANULE_BYTES, "objects are aligned to 8 bytes");
        const size_t bytes = snug_array_bytes(0, count, sizeof(T));
        void *const memory = std::is_arithmetic_v<T> ? snug_bytes(bytes) : snug_alloc(bytes);

        if (!memory) {
#ifdef __cpp_exceptions
            throw std::bad_alloc();
#else
            snug_panic("out of memory in snug::allocator", nullptr);
#endif
        }
        return static_cast<T *>(memory);
    }

    /** Does nothing, since a collection frees the memory. */
    void deallocate(T *, size_t) noexcept
    {
    }

    /** All allocators are equal. */
    template <class Other> constexpr bool operator==(const allocator<Other> &) const noexcept
    {
        return true;
    }

    /** No two allocators differ. */
    template <class Other> constexpr bool operator!=(const allocator<Other> &) const noexcept
    {
        return false;
    }
};
} // namespace snug

/** @cond INTERNAL */

/* For tools/snug_declare.py, as SNUG_DESCRIBE. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
template <class Description>
static const Description snug_described_class[0] __attribute__((used)) = {};
#pragma GCC diagnostic pop

/* GCC ignores a template's section, so the record is written in assembly, in a group that its
 * contents name. The relocation keeps it while this code is kept. */
#define SNUG_CLASS_RECORD(name, words, slots, exact)                                       \
    __asm__(SNUG_CLASS_TEXT(#name, "snug_class_" #name "_%n0_%n1_%n2")                     \
            :                                                                              \
            : "i"(-(int)(words)), "i"(-(int)((slots) >> 16)), "i"(-(int)((slots)&0xFFFF)), \
              "i"(-(int)sizeof(void *)), "i"(-(int)(exact)*SNUG_TYPE_IS_EXACT))
#define SNUG_CLASS_TEXT(name, key)                                                 \
    ".ifndef " key "\n"                                                            \
    ".pushsection .rodata.snug_class_" name ",\"aMS\",%%progbits,1\n"              \
    "1: .asciz \"" name "\"\n.popsection\n"                                        \
    ".pushsection snug_types,\"" SNUG_GROUP_FLAGS "\",%%progbits," key ",comdat\n" \
    ".balign %n3\n.weak " key "\n" key ":\n"                                       \
    ".dc.a %n0 - 1, %n1 * 65536 + %n2, %n0 * %n3, %n4, 1b, 0, 0, 0\n"              \
    ".popsection\n.endif\n"                                                        \
    ".reloc ., BFD_RELOC_NONE, " key

/* NOLINTBEGIN(bugprone-macro-parentheses): types and member names */
#define SNUG_DEFINE_CLASS(...) SNUG_DEFINE_CLASS_(__VA_ARGS__)
#define SNUG_DEFINE_CLASS_(exact, name, ...)                                                       \
    static const ::snug_type *snug_record()                                                        \
    {                                                                                              \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")    \
            SNUG_EACH(SNUG_FIELD_CHECK, __VA_ARGS__) constexpr uint32_t snug_slots =               \
                SNUG_DECLARED_BITS(__VA_ARGS__) | !(exact);                                        \
        typedef name snug_ctype_##name;                                                            \
        struct snug_description SNUG_DESCRIPTION(name, exact, false, __VA_ARGS__);                 \
        _Pragma("GCC diagnostic pop") constexpr size_t snug_words = ::snug::detail::words<name>;   \
        static const ::snug_type *snug_found;                                                      \
                                                                                                   \
        static_assert(snug_words <= SNUG_SIMPLE_WORDS,                                             \
                      "SNUG_MEMBERS is for up to 31 words: keep large members behind a pointer");  \
        static_assert(!(exact) || !::snug::detail::stays<name>,                                    \
                      "only a trivially copyable class can be exact: use SNUG_MEMBERS");           \
        (void)snug_described_class<snug_description>, (void)&snug_probe; /* to instantiate them */ \
        if (!snug_found) {                                                                         \
            SNUG_CLASS_RECORD(name, snug_words, snug_slots, exact);                                \
            snug_found = snug_find_class(#name, snug_words * sizeof(void *), snug_slots);          \
        }                                                                                          \
        return snug_found;                                                                         \
    }                                                                                              \
    SNUG_DEFINE_PROBE(snug_probe, __VA_ARGS__)                                                     \
    friend struct ::snug::detail::access;                                                          \
    using snug_class = name
/* NOLINTEND(bugprone-macro-parentheses) */
/** @endcond */

#endif
