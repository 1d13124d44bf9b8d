/* QEMU plugin: the meter's count for a guest that has tasks, and instructions on Arm or RV32.
 *
 * Each task has its own span, which stands still while another task runs. The tick, and the switch
 * that it causes, belong to no span; a switch that a call asks for belongs to that call. */
#include <stdbool.h>
#include <string.h>

#define qemu_plugin_install install_meter
#include "meter.c" /* NOLINT(bugprone-suspicious-include): shares the cost table */
#undef qemu_plugin_install

const char *qemu_plugin_insn_symbol(const struct insn *insn);

enum {
    NO_MARK = -1,
    MARK_FIRST_TASK = 5,
    MARK_NEXT_TASK = 6,
    MOST_TASKS = 128
};

enum place {
    ELSEWHERE,
    TICK,
    SWITCH,
    LEAVING_SWITCH,
    HOOK /* which only tells the plugin of the next task */
};

struct count {
    uint64_t cycles, instructions;
};

/* The instructions from the start of a block, or from a marker, to the next marker or the end. */
struct stretch {
    struct count count;
    uint64_t start, end; /* of the block, in its first stretch */
    enum place place;
    int mark;
};

static bool is_riscv, in_tick, in_span[MOST_TASKS];
static unsigned task, next_task;
static enum place last_place;
static struct count total;
static uint64_t spans, preempted;

static void charge(const struct stretch *stretch, unsigned refill)
{
    if (in_span[task] && !in_tick && stretch->place != HOOK) {
        total.cycles += stretch->count.cycles + refill;
        total.instructions += stretch->count.instructions;
    }
}

static void on_first_stretch(unsigned cpu, void *data)
{
    const struct stretch *const stretch = data;

    (void)cpu;
    if (last_place == LEAVING_SWITCH) {
        preempted += in_tick && in_span[task] && next_task != task;
        task = next_task;
        in_tick = false;
    }
    in_tick |= stretch->place == TICK;
    last_place = stretch->place;
    charge(stretch, stretch->start == fall_through ? 0 : PIPELINE_REFILL);
    fall_through = stretch->end;
}

static void on_mark(unsigned cpu, void *data)
{
    const struct stretch *const stretch = data;

    (void)cpu;
    if (stretch->mark == MARK_CLEAR) {
        total = (struct count){0, 0};
        spans = preempted = 0;
    } else if (stretch->mark == MARK_FIRST_TASK) {
        next_task = 0;
    } else if (stretch->mark == MARK_NEXT_TASK) {
        next_task = (next_task + 1) % MOST_TASKS;
    } else {
        in_tick = false; /* no switch follows a tick outside snug_kernel_run */
        in_span[task] = stretch->mark == MARK_BEGIN;
        spans += stretch->mark == MARK_END;
    }
    charge(stretch, 0);
}

/* `dbg #N`, or on RV32 the hint `slti zero, zero, N`. */
static int mark_of(const uint16_t *op)
{
    if (is_riscv) {
        return op[0] == 0x2013 && (op[1] & 0xF) == 0 ? op[1] >> 4 : NO_MARK;
    }
    return op[0] == 0xF3AF && (op[1] & 0xFFF0) == 0x80F0 ? op[1] & 0xF : NO_MARK;
}

static enum place place_of(const struct insn *last)
{
    const char *const symbol = qemu_plugin_insn_symbol(last);
    const char *const function = symbol ? symbol : "";
    const uint16_t *const op = qemu_plugin_insn_data(last);

    if (strcmp(function, "PendSV_Handler") == 0) {
        return (op[0] & 0xFF87) == 0x4700 ? LEAVING_SWITCH : SWITCH; /* bx */
    }
    if (strcmp(function, "SysTick_Handler") == 0) {
        return TICK;
    }
    return strcmp(function, "announce_task") == 0 ? HOOK : ELSEWHERE;
}

static struct stretch *new_stretch(enum place place, int mark)
{
    struct stretch *const stretch = malloc(sizeof *stretch);

    if (!stretch) {
        abort();
    }
    *stretch = (struct stretch){.place = place, .mark = mark};
    return stretch;
}

static void instrument(plugin_id id, struct tb *tb)
{
    const size_t length = qemu_plugin_tb_n_insns(tb);
    const enum place place = place_of(qemu_plugin_tb_get_insn(tb, length - 1));
    struct stretch *const first = new_stretch(place, NO_MARK);
    struct stretch *stretch = first;

    (void)id;
    first->start = first->end = qemu_plugin_tb_vaddr(tb);
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_first_stretch, 0, first);
    for (size_t i = 0; i < length; i++) {
        struct insn *const insn = qemu_plugin_tb_get_insn(tb, i);
        const uint16_t *const op = qemu_plugin_insn_data(insn);
        const size_t size = instruction_bytes(op[0]);

        first->end += size;
        if (mark_of(op) != NO_MARK) {
            stretch = new_stretch(place, mark_of(op));
            qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark, 0, stretch);
            continue;
        }
        stretch->count.instructions++;
        if (!is_riscv) {
            stretch->count.cycles += size == 2 ? narrow_cycles(op[0]) : wide_cycles(op[0], op[1]);
        }
    }
}

static void report(plugin_id id, void *data)
{
    (void)id, (void)data;
    (void)fprintf(stderr,
                  "cycles=%" PRIu64 " instructions=%" PRIu64 " spans=%" PRIu64 " preempted=%" PRIu64
                  "\n",
                  is_riscv ? 0 : total.cycles, total.instructions, spans, preempted);
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv)
{
    const char *const target = *(const char *const *)info; /* its first member */

    (void)argc, (void)argv;
    is_riscv = strcmp(target, "riscv32") == 0;
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
