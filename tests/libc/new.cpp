/* C++ on Snug: the headers compile, and `new` and the containers take fixed blocks. */
#include "check.h"
#include "snug_fixed.h"

#include <new>
#include <vector>

struct node {
    node *next;
    int value;
};
SNUG_TYPE(node, node, next);
static node *list;
SNUG_ROOT(list);

struct alignas(128) descriptor {
    char bytes[128];
};

static std::vector<int> *const early = new (std::nothrow) std::vector<int>(100, 7);

static void constructor_allocates_before_main()
{
    CHECK_EQ(snug_init(nullptr, 0), SNUG_OK);
    snug_collect();
    CHECK(snug_size(early->data()) >= 100 * sizeof(int) && early->back() == 7);
}

static void new_and_delete_use_the_heap()
{
    const size_t before = snug_stats().free_bytes;
    int *volatile numbers = new int[50];
    descriptor *volatile aligned = new descriptor;

    CHECK(snug_size(numbers) >= 50 * sizeof(int));
    CHECK(snug_size(aligned) && reinterpret_cast<uintptr_t>(aligned) % 128 == 0);
    delete[] numbers;
    delete aligned;
    CHECK_EQ(snug_stats().free_bytes, before);
}

static void container_keeps_collected_objects()
{
    std::vector<node *> nodes;

    for (int i = 0; i < 100; i++) {
        CHECK(snug_bytes(40));
        nodes.push_back(snug_new(node));
        nodes.back()->value = i;
    }
    list = nodes[0];
    snug_collect();
    for (size_t i = 0; i < nodes.size(); i++) {
        CHECK(snug_size(nodes[i]) && nodes[i]->value == static_cast<int>(i));
    }
    CHECK(list == nodes[0]);
}

int main()
{
    RUN(constructor_allocates_before_main);
    RUN(new_and_delete_use_the_heap);
    RUN(container_keeps_collected_objects);
    return check_summary();
}
