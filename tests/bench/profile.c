/* The meter, extended to charge the cycles of timed spans to the instructions that spend them. It
 * prints `at_ADDRESS_N=CYCLES` for each; a taken branch is charged to the branch. */
#define qemu_plugin_install install_meter
#include "meter.c" /* NOLINT(bugprone-suspicious-include): shares the cost table */
#undef qemu_plugin_install

struct site {
    uint64_t address, end, spent;
    unsigned cycles;
    int marker; /* or -1 */
    struct site *next;
};

static struct site *sites;
static uint64_t spans;

static void on_instruction(unsigned cpu, void *data)
{
    static struct site *previous;
    static int timing;
    struct site *const site = data;

    (void)cpu;
    if (timing && previous->end != site->address) {
        previous->spent += PIPELINE_REFILL;
    }
    previous = site;
    if (site->marker >= 0) {
        timing = site->marker == MARK_BEGIN;
        spans = site->marker == MARK_CLEAR ? 0 : spans + (site->marker == MARK_END);
    } else if (timing) {
        site->spent += site->cycles;
    }
    for (struct site *each = sites; site->marker == MARK_CLEAR && each; each = each->next) {
        each->spent = 0;
    }
}

static void watch_instructions(plugin_id id, struct tb *tb)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct insn *const insn = qemu_plugin_tb_get_insn(tb, i);
        const uint16_t *const op = qemu_plugin_insn_data(insn);
        const size_t size = instruction_bytes(op[0]);
        const int is_marker = size == 4 && op[0] == 0xF3AF && (op[1] & 0xFFF0) == 0x80F0;
        const uint64_t address = i ? sites->end : qemu_plugin_tb_vaddr(tb);
        struct site *const site = malloc(sizeof *site);

        *site = (struct site){
            .address = address,
            .end = address + size,
            .cycles = size == 2 ? narrow_cycles(op[0]) : wide_cycles(op[0], op[1]),
            .marker = is_marker ? op[1] & 0xF : -1,
            .next = sites,
        };
        sites = site;
        qemu_plugin_register_vcpu_insn_exec_cb(insn, on_instruction, 0, site);
    }
}

static void report(plugin_id id, void *data)
{
    unsigned serial = 0; /* QEMU may translate an address more than once */

    (void)id, (void)data;
    (void)fprintf(stderr, "spans=%" PRIu64 "\n", spans);
    for (const struct site *site = sites; site; site = site->next) {
        if (site->spent) {
            (void)fprintf(stderr, "at_%" PRIx64 "_%u=%" PRIu64 "\n", site->address, serial++,
                          site->spent);
        }
    }
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv)
{
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch_instructions);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
