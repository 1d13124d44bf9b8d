/* What pins objects, and why a request fails. */
#include "inspect.h"
#include "wording.h"

#include "../../heap/checks.h"
#include "../../snug_banks.h"

enum {
    LARGEST_TYPES = 5,
    WORST_PINS = 6,
    HOLDERS_PER_PIN = 3
};

static void each_live_edge(snug_edge_callback *callback, void *context)
{
    snug_each_root(callback, context);
    snug_each_edge(true, callback, context);
}

/* A fixed block never moves, whatever points to it. */
static bool is_reason_to_stay(const struct snug_edge *edge)
{
    return snug_is_fixed(edge->target.header) ? edge->kind == SNUG_EDGE_FIXED
                                              : snug_edge_pins(edge);
}

static void print_pin(const struct snug_edge *edge, void *context)
{
    if (is_reason_to_stay(edge)) {
        snug_print("  ");
        snug_print_node(&edge->target);
        snug_print(": ");
        snug_print_holder(edge);
        snug_print("\n");
        *(bool *)context = true;
    }
}

static bool print_all_pins(uintptr_t unused)
{
    bool has_pins = false;

    (void)unused;
    snug_mark_live(false);
    snug_print("snug: pinned objects, and what holds each\n");
    each_live_edge(print_pin, &has_pins);
    snug_print("%s", has_pins ? "" : "  none\n");
    return true;
}

SNUG_APART void snug_print_pins(snug_output *output)
{
    (void)snug_inspect(output, print_all_pins, 0);
}

/* ---- Out of memory ---- */

/* An item that a slide left with free memory above it. */
struct obstacle {
    snug_address item;
    size_t gap_bytes;
};

/* Of the banks that could serve the request. */
struct survey {
    size_t live_bytes, free_bytes, largest_bytes;
    size_t bank_bytes, bank_free_bytes; /* the most in any one */
    size_t obstacles;
    struct obstacle worst[WORST_PINS]; /* widest gap first */
};

static size_t larger_of(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void note_obstacle(struct survey *survey, struct obstacle obstacle)
{
    survey->obstacles++;
    for (struct obstacle *each = survey->worst; each < survey->worst + WORST_PINS; each++) {
        if (obstacle.gap_bytes > each->gap_bytes) {
            const struct obstacle lesser = *each;

            *each = obstacle;
            obstacle = lesser;
        }
    }
}

static void survey_space(struct survey *survey, const struct snug_space *space)
{
    snug_address below = 0;
    size_t free_bytes = 0;

    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        const size_t bytes = item.to - item.from;
        const bool is_free = snug_is_free(*snug_header_of(item.from));

        if (is_free) {
            free_bytes += bytes;
            survey->largest_bytes = larger_of(survey->largest_bytes, bytes);
        }
        if (is_free && below) {
            note_obstacle(survey, (struct obstacle){below, bytes});
        }
        below = is_free ? 0 : item.from;
    }
    survey->live_bytes += space->end - space->base - free_bytes;
    survey->free_bytes += free_bytes;
    survey->bank_bytes = larger_of(survey->bank_bytes, space->end - space->base);
    survey->bank_free_bytes = larger_of(survey->bank_free_bytes, free_bytes);
}

static void print_cure(const struct snug_edge *edge, size_t offset)
{
    if (edge->kind == SNUG_EDGE_WORD && snug_is_declared(edge->source.header)) {
        snug_print(SNUG_CURE_FIELD, offset, edge->source.name);
    } else if (edge->kind == SNUG_EDGE_WORD) {
        snug_print(SNUG_CURE_UNTYPED, offset);
    } else if (edge->kind == SNUG_EDGE_STATIC) {
        snug_print(SNUG_CURE_STATIC, "...");
    } else {
        snug_print("%s", edge->kind == SNUG_EDGE_STACK   ? SNUG_CURE_STACK
                         : edge->kind == SNUG_EDGE_PIN   ? SNUG_CURE_PIN
                         : edge->kind == SNUG_EDGE_FIXED ? SNUG_CURE_FIXED
                                                         : SNUG_CURE_OTHER);
    }
}

struct holder_search {
    snug_address obstacle;
    size_t count;
    /* What the last cure was for. */
    uint32_t kinds;
    size_t offset;
};

static void print_holder_of_obstacle(const struct snug_edge *edge, void *context)
{
    struct holder_search *const search = context;
    const bool is_word = edge->kind == SNUG_EDGE_WORD;
    const uint32_t kinds = (is_word ? snug_node_kind(&edge->source) : 0) | (uint32_t)edge->kind;

    if (edge->target.item != search->obstacle || !is_reason_to_stay(edge) ||
        search->count++ >= HOLDERS_PER_PIN) {
        return;
    }

    const size_t offset = is_word ? snug_field_offset(&edge->source, edge->slot) : 0;
    snug_print("    ");
    snug_print_node(&edge->target);
    snug_print(" is pinned by ");
    snug_print_holder(edge);
    if (kinds != search->kinds || offset != search->offset) {
        search->kinds = kinds;
        search->offset = offset;
        snug_print("\n      to let it move: ");
        print_cure(edge, offset);
    }
    snug_print("\n");
}

static void print_obstacles(const struct survey *survey)
{
    struct holder_search search;

    SNUG_CLEAR(search);
    for (size_t i = 0; i < survey->obstacles && i < WORST_PINS; i++) {
        search.obstacle = survey->worst[i].item;
        search.count = 0;
        snug_print("  %zu free bytes lie above %p:\n", survey->worst[i].gap_bytes,
                   (void *)search.obstacle);
        each_live_edge(print_holder_of_obstacle, &search);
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

/* Returns whether live data is a cause. */
static SNUG_APART bool print_cause(size_t data_bytes, uint8_t kinds)
{
    const size_t needed =
        data_bytes >= SNUG_MAX_REGION_BYTES
            ? SIZE_MAX
            : snug_granules_for(data_bytes + SNUG_GUARD_BYTES) * SNUG_GRANULE_BYTES;
    struct survey survey;

    SNUG_CLEAR(survey);
    SNUG_EACH_SPACE(space) {
        if (!(kinds & ~space->kinds)) {
            survey_space(&survey, space);
        }
    }
    snug_print("snug: out of%s%s%s memory", kinds & SNUG_MEMORY_DMA ? " DMA" : "",
               kinds & SNUG_MEMORY_FAST ? " fast" : "",
               kinds & SNUG_MEMORY_EXTERNAL ? " external" : "");
    if (kinds & ~(SNUG_MEMORY_DMA | SNUG_MEMORY_FAST | SNUG_MEMORY_EXTERNAL)) {
        snug_print(" of kinds 0x%zx", (size_t)kinds);
    }
    snug_print(" for %zu bytes: %zu live, %zu free, %zu in the largest piece\n  cause: ",
               data_bytes, survey.live_bytes, survey.free_bytes, survey.largest_bytes);

    const bool is_full = survey.free_bytes < survey.live_bytes / 16;
    if (needed > survey.bank_bytes) {
        snug_print(SNUG_CAUSE_REQUEST "\n");
        return false;
    }
    if (needed > survey.free_bytes) {
        snug_print(SNUG_CAUSE_LIVE_DATA "\n", "snug_print_path");
    } else if (needed > survey.bank_free_bytes) {
        snug_print(SNUG_CAUSE_BANKS "\n", survey.bank_free_bytes);
    } else if (needed > survey.largest_bytes) {
        snug_print("%s\n", is_full ? SNUG_CAUSE_FULL_AND_PINS : SNUG_CAUSE_PINS);
        print_obstacles(&survey);
    } else {
        snug_print(SNUG_CAUSE_NONE "\n");
    }
    return is_full || needed > survey.bank_free_bytes;
}

static SNUG_APART void print_stale_word(void)
{
    struct snug_edge word;

    if (snug_diagnose_queue("  ", &word)) {
        snug_print("\n    the word: ");
        snug_print_holder(&word);
        snug_print(", which points to ");
        snug_print_node(&word.target);
        snug_print("\n");
    }
}

static bool explain_refusal(uintptr_t data_bytes)
{
    const uint8_t kinds = data_bytes == snug_heap.failed_bytes ? snug_heap.failed_kinds : 0;

    snug_mark_live(true);

    const bool is_live_data = print_cause(data_bytes, kinds);
    snug_print_types(kinds, LARGEST_TYPES);
    if (is_live_data) {
        print_stale_word();
    }
    return true;
}

SNUG_APART void snug_print_out_of_memory(snug_output *output, size_t size_bytes)
{
    (void)snug_inspect(output, explain_refusal, size_bytes);
}

static snug_output *refusal_output;

static bool explain_and_refuse(size_t size_bytes)
{
    snug_print_out_of_memory(refusal_output, size_bytes);
    return false;
}

SNUG_APART void snug_explain_out_of_memory(snug_output *output)
{
    refusal_output = output;
    snug_on_out_of_memory(explain_and_refuse);
}
