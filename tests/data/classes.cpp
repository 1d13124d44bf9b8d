/* snug.hpp. The heap sees no stack, except in the tests of containers. */
#include "treatment.h"

#include "snug.hpp"

#include <map>
#include <string>
#include <vector>

template <class T> class Link
{
  public:
    explicit Link(T first) : item(first)
    {
    }

    void check_members()
    {
        DECLARED(next);
        DECLARED(labels[1]);
        SCANNED(other);
        CHECK(item == 7);
    }

  private:
    T item;
    Link *next = nullptr;
    const char *labels[2] = {};
    void *other = nullptr;
    SNUG_MEMBERS(Link, next, labels);
};

struct Stamped {
    Stamped *next;
    uintptr_t milliseconds;
    SNUG_EXACT_MEMBERS(Stamped, next);
};

struct Extended : Stamped {
    void *extra;
};

namespace first
{
struct item {
    item *next;
};
SNUG_TYPE(item, item, next);
SNUG_EXACT_TYPE(exact_item, item, next);
} // namespace first

namespace second
{
struct item {
    uintptr_t number;
    item *next;
};
SNUG_TYPE(item, item, next);
} // namespace second

static int destroyed;

class Sensor
{
  public:
    virtual int read() const = 0;

  protected:
    ~Sensor()
    {
        destroyed++;
    }
    char *name = nullptr; // NOLINT(misc-non-private-member-variables-in-classes)
};

class Thermometer final : public Sensor
{
  public:
    explicit Thermometer(int degrees) : degrees_(degrees)
    {
#ifdef __cpp_exceptions
        if (degrees < -273) {
            throw degrees; // NOLINT(misc-throw-by-value-catch-by-reference,cert-err09-cpp)
        }
#endif
    }

    int read() const override
    {
        return degrees_;
    }

    char *&label()
    {
        return name;
    }

  private:
    int degrees_;
    SNUG_MEMBERS(Thermometer, name);
};

static void private_members_of_templates_are_declared()
{
    start_heap(4096);
    leave_garbage(8);

    Link<char> *const made = snug::make<Link<char>>('\7');
    Link<char> *const moved = static_cast<Link<char> *>(packed(made));
    CHECK(moved != made);
    moved->check_members();
    static_cast<Link<double> *>(packed(snug::make<Link<double>>(7.0)))->check_members();
}

static void a_class_may_be_exact_and_one_derived_from_it_is_scanned()
{
    start_heap(4096);

    auto *const stamped = static_cast<Stamped *>(packed(snug::make<Stamped>(nullptr, 5U)));
    CHECK_EQ(stamped->milliseconds, 5);
    DECLARED(stamped->next);
    UNREAD(stamped->milliseconds);

    auto *const extended = static_cast<Extended *>(packed(snug::make<Extended>()));
    SCANNED(extended->next);
    SCANNED(extended->extra);
}

static void types_may_be_declared_in_namespaces()
{
    start_heap(4096);
    {
        using namespace first;
        DECLARED(static_cast<item *>(packed(snug_new(exact_item)))->next);
    }
    {
        using namespace second;
        item *const made = static_cast<item *>(packed(snug_new(item)));
        DECLARED(made->next);
        SCANNED(made->number);
    }
}

static void an_object_with_a_destructor_stays_put_and_is_destroyed_once()
{
    start_heap(4096);
    destroyed = 0;
    leave_garbage(64);

    Thermometer *const thermometer = snug::make<Thermometer>(21);
    CHECK_EQ(packed(thermometer), thermometer);
    for (int i = 0; i < 6; i++) {
        turn_over();
    }
    DECLARED(thermometer->label());
    CHECK(roots[0] == thermometer && static_cast<Sensor *>(thermometer)->read() == 21);
    CHECK_EQ(snug_finalise_now(), 0);
    roots[0] = nullptr;
    CHECK_EQ(snug_finalise_now(), 1);
    CHECK(destroyed == 1 && collect() == 0 && snug_finalise_now() == 0);
}

static void a_failed_construction_is_not_destroyed()
{
    for (size_t filler = 0; filler < 64; filler += 8) {
        int made = 0;

        start_heap_with_stack(1024);
        destroyed = 0;
        roots[0] = snug_bytes(filler);
        roots[1] = snug_refs(32);
        for (Thermometer *each; (each = snug::make<Thermometer>(1)) != nullptr;) {
            static_cast<Thermometer **>(roots[1])[made++] = each;
        }
        CHECK(made > 0 && snug_finalise_now() == 0 && destroyed == 0);
    }
#ifdef __cpp_exceptions
    start_heap(4096);
    try {
        snug::make<Thermometer>(-300);
        CHECK(false);
    } catch (int) {
        CHECK(destroyed == 1 && snug_finalise_now() == 0); /* the base, by the throw itself */
    }
#endif
}

using String = std::basic_string<char, std::char_traits<char>, snug::allocator<char>>;
template <class T> using Vector = std::vector<T, snug::allocator<T>>;

struct Directory {
    String title;
    std::map<int, Vector<String>, std::less<>,
             snug::allocator<std::pair<const int, Vector<String>>>>
        pages;
};

static void standard_containers_survive_slides()
{
    start_heap_with_stack(32768);
    leave_garbage(64);
    roots[0] = snug::make<Directory>(String("short"));
    for (size_t i = 0; i < 600; i++) {
        Vector<String> &page = static_cast<Directory *>(roots[0])->pages[static_cast<int>(i % 5)];

        if (page.size() == 10) {
            page = {};
        }
        page.emplace_back(page.size() * 4, static_cast<char>('a' + i % 5));
        leave_garbage(100);
        if (i % 10 == 0) {
            collect();
        }
    }

    const Directory &directory = *static_cast<Directory *>(roots[0]);
    CHECK(directory.title == "short" && directory.pages.size() == 5);
    for (const auto &[number, page] : directory.pages) {
        CHECK_EQ(page.size(), 10);
        for (size_t i = 0; i < page.size(); i++) {
            CHECK(page[i] == String(i * 4, static_cast<char>('a' + number)));
        }
    }
#ifdef __cpp_exceptions
    try {
        Vector<char>().reserve(100000);
        CHECK(false);
    } catch (const std::bad_alloc &) {
    }
#endif
}

int main() // NOLINT(bugprone-exception-escape): that fails the test
{
    RUN(private_members_of_templates_are_declared);
    RUN(a_class_may_be_exact_and_one_derived_from_it_is_scanned);
    RUN(types_may_be_declared_in_namespaces);
    RUN(an_object_with_a_destructor_stays_put_and_is_destroyed_once);
    RUN(a_failed_construction_is_not_destroyed);
    RUN(standard_containers_survive_slides);
    return check_summary();
}
