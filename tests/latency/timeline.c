/* QEMU plugin for sliced.c: the benchmarks' cycle model, as a clock that the program can read, and
 * a record of when the program's own work got the processor. Every other cycle counts as a pause.
 */
#include <string.h>

#define qemu_plugin_install install_meter
#include "../bench/meter.c" /* NOLINT(bugprone-suspicious-include): its cost table is static */
#undef qemu_plugin_install

#include "timeline.h"

void *qemu_plugin_insn_haddr(const struct insn *insn);
const char *qemu_plugin_insn_symbol(const struct insn *insn);

enum {
    EXCEPTION_CYCLES = 2 * 12, /* to enter one, and to return */
    MILLISECOND = 64000,
    MOST_TURNS = 1 << 24,
};

/* When each turn of work began, since the last report. */
static uint64_t turns[MOST_TURNS];
static size_t turn_count;
static uint64_t fault_began, longest_fault;

/* The least work in any `window`, in percent. The worst window opens as a turn ends. */
static uint64_t least_share(uint64_t window)
{
    uint64_t least = window;

    for (size_t first = 0, last = 1; first < turn_count; first++) {
        const uint64_t end = turns[first] + TURN_CYCLES + window;

        while (last < turn_count && turns[last] + TURN_CYCLES <= end) {
            last++;
        }
        if (last == turn_count) {
            break;
        }

        const uint64_t work =
            (last - first - 1) * TURN_CYCLES + (turns[last] < end ? end - turns[last] : 0);
        least = work < least ? work : least;
    }
    return least * 100 / window;
}

static void on_report(unsigned cpu, void *data)
{
    uint64_t pause = 0;

    (void)cpu, (void)data;
    for (size_t i = 1; i < turn_count; i++) {
        const uint64_t gap = turns[i] - turns[i - 1] - TURN_CYCLES;

        pause = gap > pause ? gap : pause;
    }
    (void)fprintf(
        stderr,
        "worst=%" PRIu64 " spans=%zu share1=%" PRIu64 " share10=%" PRIu64 " fault=%" PRIu64 "\n",
        pause, turn_count, least_share(MILLISECOND), least_share(10 * MILLISECOND), longest_fault);
    turn_count = longest_fault = 0;
}

static void on_turn(unsigned cpu, void *data)
{
    (void)cpu, (void)data;
    if (turn_count == MOST_TURNS) {
        abort();
    }
    turns[turn_count++] = clock_at_block_end;
    clock_at_block_end += TURN_CYCLES;
}

static void on_clock(unsigned cpu, void *word)
{
    (void)cpu;
    *(volatile uint32_t *)word = (uint32_t)clock_at_block_end;
}

static void on_fault(unsigned cpu, void *data)
{
    (void)cpu, (void)data;
    fault_began = clock_at_block_end;
    clock_at_block_end += EXCEPTION_CYCLES;
}

static void on_resume(unsigned cpu, void *data)
{
    (void)cpu, (void)data;
    if (turn_count && clock_at_block_end - fault_began > longest_fault) {
        longest_fault = clock_at_block_end - fault_began;
    }
}

static void instrument(plugin_id id, struct tb *tb)
{
    on_translate(id, tb);
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct insn *const insn = qemu_plugin_tb_get_insn(tb, i);
        const uint16_t *const op = qemu_plugin_insn_data(insn);
        const char *const function = qemu_plugin_insn_symbol(insn);
        const unsigned mark = op[0] == 0xF3AF ? op[1] - 0x80F0U : 0;

        if (mark == MARK_CLOCK) {
            qemu_plugin_register_vcpu_insn_exec_cb(
                insn, on_clock, 0, (char *)qemu_plugin_insn_haddr(insn) + CLOCK_WORD_OFFSET);
        } else if (mark == MARK_TURN || mark == MARK_REPORT) {
            qemu_plugin_register_vcpu_insn_exec_cb(insn, mark == MARK_TURN ? on_turn : on_report, 0,
                                                   NULL);
        } else if (function && !strcmp(function, "enter_fault") &&
                   (op[0] == 0xB672 || op[0] == 0xF38C)) {
            /* cpsid i, and msr primask, r12 */
            qemu_plugin_register_vcpu_insn_exec_cb(insn, op[0] == 0xB672 ? on_fault : on_resume, 0,
                                                   NULL);
        }
    }
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv)
{
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    qemu_plugin_register_atexit_cb(id, on_exit_report, NULL);
    return 0;
}
