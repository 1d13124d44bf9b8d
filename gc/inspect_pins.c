/* What pins objects, and why a request fails. */
#include "inspect.h"

enum {
    LARGEST_TYPES = 5,
    WORST_PINS = 6,
    HOLDERS_PER_PIN = 3
};

/* After marking: every root, and every edge from a live object. */
static void each_live_edge(snug_edge_callback *callback, void *context)
{
    snug_each_root(callback, context);
    snug_each_marked_edge(callback, context);
}

static void print_pin(const struct snug_edge *edge, void *context)
{
    size_t *const count = context;

    /* A fixed block never moves, whatever points to it. */
    if (edge->pins && (!(edge->target.header & SNUG_FIXED) || edge->holder == SNUG_HOLDER_FIXED)) {
        snug_print("  ");
        snug_print_node(&edge->target);
        snug_print(": ");
        snug_print_holder(edge);
        snug_print("\n");
        ++*count;
    }
}

static void *print_pins(uintptr_t output, uintptr_t unused, const void *stack_pointer)
{
    struct snug_inspection inspection;
    size_t count = 0;

    (void)unused;
    if (snug_inspect_begin(&inspection, output, stack_pointer)) {
        snug_mark_live();
        snug_print("snug: pinned objects, and what holds each\n");
        each_live_edge(print_pin, &count);
        snug_print("%s", count ? "" : "  none\n");
        snug_inspect_end();
    }
    return NULL;
}

void snug_print_pins(snug_output *output)
{
    (void)snug_port_enter((uintptr_t)output, 0, print_pins);
}

/* ---- Out of memory ---- */

/* An object or slab that a slide left with free memory below it. */
struct obstacle {
    uintptr_t address;
    size_t gap_bytes;
};

struct survey {
    size_t live_bytes, free_bytes, largest_bytes;
    size_t bank_free_bytes; /* the most in any one bank */
    size_t gap_bytes;       /* just below the node in hand */
    size_t obstacles;
    struct obstacle worst[WORST_PINS]; /* widest gap first */
};

static void note_obstacle(struct survey *survey, uintptr_t address)
{
    size_t gap_bytes = survey->gap_bytes;

    survey->obstacles++;
    for (struct obstacle *each = survey->worst; each < survey->worst + WORST_PINS; each++) {
        if (gap_bytes > each->gap_bytes) {
            const uintptr_t lesser = each->address;
            const size_t lesser_bytes = each->gap_bytes;

            each->address = address;
            each->gap_bytes = gap_bytes;
            address = lesser;
            gap_bytes = lesser_bytes;
        }
    }
}

static void survey_node(const struct snug_node *node, void *context)
{
    struct survey *const survey = context;

    if (snug_is_free(node->header)) {
        survey->free_bytes += node->size;
        survey->gap_bytes += node->size;
        if (survey->gap_bytes > survey->largest_bytes) {
            survey->largest_bytes = survey->gap_bytes;
        }
        return;
    }
    survey->live_bytes += node->size;
    if (survey->gap_bytes) {
        note_obstacle(survey, node->address);
    }
    survey->gap_bytes = 0;
}

static void survey_heap(struct survey *survey)
{
    snug_clear((uintptr_t)survey, (uintptr_t)(survey + 1));
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        const size_t before = survey->free_bytes;

        survey->gap_bytes = 0;
        snug_each_node_in(space, survey_node, survey);
        if (survey->free_bytes - before > survey->bank_free_bytes) {
            survey->bank_free_bytes = survey->free_bytes - before;
        }
    }
}

static void print_remedy(const struct snug_edge *edge)
{
    switch (edge->holder) {
    case SNUG_HOLDER_WORD:
        if (snug_node_kind(edge->source) == SNUG_KIND_UNTYPED) {
            snug_print("give its holder a SNUG_TYPE that names the field at offset %zu",
                       snug_field_offset(edge->source, edge->slot));
        } else {
            snug_print("name the field at offset %zu in SNUG_TYPE(%s, ...), or use SNUG_EXACT_TYPE"
                       " if it is no pointer",
                       snug_field_offset(edge->source, edge->slot), snug_node_name(edge->source));
        }
        break;
    case SNUG_HOLDER_STATIC:
        snug_print("declare it with SNUG_ROOT or snug_add_roots, or with snug_add_skip if it is no"
                   " pointer");
        break;
    case SNUG_HOLDER_STACK:
        snug_print("keep the pointer in a SNUG_ROOT or a declared field%s",
                   edge->own_stack ? "" : ", or wait with SNUG_LOCALS");
        break;
    case SNUG_HOLDER_PIN:
        snug_print("call snug_unpin sooner, or allocate it before anything that dies");
        break;
    case SNUG_HOLDER_FIXED:
        snug_print("make it a collected object, or allocate it before anything that dies");
        break;
    default:
        snug_print("try again later");
        break;
    }
}

struct holder_search {
    uintptr_t obstacle;
    size_t count;
    /* What the last remedy was for. */
    enum snug_holder holder;
    const char *type_name;
    size_t offset;
};

/* Whether `edge` needs another remedy than the one before it. */
static bool is_new_cause(struct holder_search *search, const struct snug_edge *edge)
{
    const char *const type_name = edge->source ? snug_node_name(edge->source) : NULL;
    const size_t offset =
        edge->source ? snug_field_offset(edge->source, edge->slot) : edge->own_stack;
    const bool is_new = edge->holder != search->holder || type_name != search->type_name ||
                        offset != search->offset;

    search->holder = edge->holder;
    search->type_name = type_name;
    search->offset = offset;
    return is_new;
}

static void print_holder(const struct snug_edge *edge, void *context)
{
    struct holder_search *const search = context;
    const struct snug_node *const target = &edge->target;

    if (!edge->pins || (target->slab ? target->slab : target->address) != search->obstacle ||
        ((target->header & SNUG_FIXED) && edge->holder != SNUG_HOLDER_FIXED) ||
        search->count++ >= HOLDERS_PER_PIN) {
        return;
    }
    snug_print("    ");
    snug_print_node(target);
    snug_print(" is pinned by ");
    snug_print_holder(edge);
    if (is_new_cause(search, edge)) {
        snug_print("\n      to let it move, ");
        print_remedy(edge);
    }
    snug_print("\n");
}

static void print_obstacles(const struct survey *survey)
{
    struct holder_search search;

    snug_clear((uintptr_t)&search, (uintptr_t)(&search + 1));
    for (size_t i = 0; i < survey->obstacles && i < WORST_PINS; i++) {
        search.obstacle = survey->worst[i].address;
        search.count = 0;
        snug_print("  %zu free bytes end at %p:\n", survey->worst[i].gap_bytes,
                   (void *)search.obstacle);
        each_live_edge(print_holder, &search);
        if (search.count > HOLDERS_PER_PIN) {
            snug_print("    and by %zu more\n", search.count - HOLDERS_PER_PIN);
        } else if (!search.count) {
            snug_print("    what pinned it has let go\n");
        }
    }
    if (survey->obstacles > WORST_PINS) {
        snug_print("  and %zu smaller pieces\n", survey->obstacles - WORST_PINS);
    }
}

/* The largest request that a hole of `size` bytes can serve. */
static size_t largest_request(size_t size)
{
    if (size < SNUG_GRANULE_BYTES) {
        return 0;
    }
    return SNUG_CHECKED ? snug_checked_largest(size) : size - SNUG_HEADER_BYTES;
}

static void explain(size_t request_bytes)
{
    const size_t needed = request_bytes ? request_bytes : 1;
    struct survey survey;

    survey_heap(&survey);
    snug_mark_live();
    snug_print("snug: out of memory for %zu bytes: %zu live, %zu free, %zu in the largest piece\n",
               request_bytes, survey.live_bytes, survey.free_bytes, survey.largest_bytes);
    if (needed > largest_request(snug_heap.largest_space_bytes)) {
        snug_print("  cause: the request; it would not fit an empty heap\n");
    } else if (needed > largest_request(survey.free_bytes)) {
        snug_print("  cause: live data; snug_print_path shows what keeps an object\n");
    } else if (needed > largest_request(survey.bank_free_bytes)) {
        snug_print("  cause: live data; no one bank has more than %zu bytes free\n",
                   survey.bank_free_bytes);
    } else if (needed > largest_request(survey.largest_bytes)) {
        const bool nearly_full = survey.free_bytes < survey.live_bytes / 16;

        snug_print("  cause: %s\n", nearly_full
                                        ? "live data, and pins that split what little is free"
                                        : "pins, which split the free memory");
        print_obstacles(&survey);
    } else {
        snug_print("  cause: none now, unless it needs a kind of bank, an alignment or a slab\n");
    }
    snug_print_types(LARGEST_TYPES);
}

static void *print_out_of_memory(uintptr_t output, uintptr_t size_bytes, const void *stack_pointer)
{
    struct snug_inspection inspection;
    const bool may_collect = output && snug_heap.collector && !snug_port_in_interrupt();

    /* One hold of the lock, so that no task allocates between the slide and the survey. */
    if (may_collect) {
        snug_lock();
        if (!snug_heap.collecting) {
            snug_heap.collector->collect(stack_pointer, true);
        }
    }
    if (snug_inspect_begin(&inspection, output, stack_pointer)) {
        explain(size_bytes);
        snug_inspect_end();
    }
    if (may_collect) {
        snug_unlock();
    }
    return NULL;
}

void snug_print_out_of_memory(snug_output *output, size_t size_bytes)
{
    (void)snug_port_enter((uintptr_t)output, size_bytes, print_out_of_memory);
}

static snug_output *hook_output;

static bool explaining_hook(size_t size_bytes)
{
    snug_print_out_of_memory(hook_output, size_bytes);
    return false;
}

void snug_explain_out_of_memory(snug_output *output)
{
    hook_output = output;
    snug_on_out_of_memory(explaining_hook);
}
