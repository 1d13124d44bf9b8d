/* QEMU plugin: the benchmarks' cycle model, kept instruction by instruction so that it stays exact
 * under interrupts. It times the spans that probe.h marks, and every span with interrupts masked.
 * Entering or leaving an exception costs it one taken branch. */
#include <string.h>

#define qemu_plugin_install install_meter
#include "../bench/meter.c" /* NOLINT(bugprone-suspicious-include): its cost table is static */
#undef qemu_plugin_install

uint64_t qemu_plugin_insn_vaddr(const struct insn *insn);
const char *qemu_plugin_insn_symbol(const struct insn *insn);

enum role {
    PLAIN = -1,
    CLEAR = MARK_CLEAR,
    BEGIN = MARK_BEGIN,
    END = MARK_END,
    REPORT,
    KEEP,
    MASK = 16,
    RESTORE,
};

struct step {
    uint64_t address, next;
    unsigned cycles;
    enum role role;
    const char *function;
};

static struct {
    uint64_t worst, spans, masked;
    const char *worst_in, *masked_in;
} figures;

/* Where the current span has spent its cycles. */
static struct {
    struct share {
        const char *function;
        uint64_t cycles;
    } shares[64];
    size_t count;
    const char *function; /* that is running */
    uint64_t entered_at;
} profile;
static const char *last_span_in;

static uint64_t cycles, next_address, began_at, last_span, masked_at;
static unsigned mask_depth;

static void leave_function(const char *next)
{
    struct share *share = profile.shares;

    while (share < profile.shares + profile.count && share->function != profile.function) {
        share++;
    }
    if (share < profile.shares + sizeof profile.shares / sizeof *share) {
        if (share == profile.shares + profile.count) {
            profile.shares[profile.count++] = (struct share){profile.function, 0};
        }
        share->cycles += cycles - profile.entered_at;
    }
    profile.function = next;
    profile.entered_at = cycles;
}

static const char *costliest_function(void)
{
    const struct share *most = profile.shares;

    leave_function(profile.function);
    for (size_t i = 1; i < profile.count; i++) {
        most = profile.shares[i].cycles > most->cycles ? &profile.shares[i] : most;
    }
    return most->function;
}

static void act(const struct step *step)
{
    switch (step->role) {
    case BEGIN:
        began_at = profile.entered_at = cycles;
        profile.count = 0;
        break;
    case END:
        last_span = cycles - began_at;
        last_span_in = costliest_function();
        break;
    case KEEP:
        if (last_span > figures.worst) {
            figures.worst = last_span;
            figures.worst_in = last_span_in;
        }
        figures.spans++;
        break;
    case REPORT:
        fprintf(stderr,
                "worst=%" PRIu64 " spans=%" PRIu64 " masked=%" PRIu64 " worst_in=%s masked_in=%s\n",
                figures.worst, figures.spans, figures.masked,
                figures.worst_in ? figures.worst_in : "none",
                figures.masked_in ? figures.masked_in : "none");
        /* fall through */
    case CLEAR:
        memset(&figures, 0, sizeof figures);
        break;
    case MASK:
        masked_at = mask_depth++ ? masked_at : cycles - step->cycles;
        break;
    case RESTORE:
        if (mask_depth > 0 && --mask_depth == 0 && cycles - masked_at > figures.masked) {
            figures.masked = cycles - masked_at;
            figures.masked_in = step->function;
        }
        break;
    default:
        break;
    }
}

static void on_step(unsigned cpu, void *data)
{
    const struct step *const step = data;

    (void)cpu;
    cycles += step->cycles + (step->address == next_address ? 0 : PIPELINE_REFILL);
    next_address = step->next;
    if (step->function != profile.function) {
        leave_function(step->function);
    }
    if (step->role != PLAIN) {
        act(step);
    }
}

static enum role role_of(const uint16_t *op, size_t size, const char *function)
{
    /* The board's drivers are not the heap's to answer for. */
    const int counted = !function || strncmp(function, "snug_board_", strlen("snug_board_")) != 0;

    if (size == 2) {
        /* cpsid i, cpsie i */
        return !counted ? PLAIN : op[0] == 0xB672 ? MASK : op[0] == 0xB662 ? RESTORE : PLAIN;
    }
    if (op[0] == 0xF3AF && (op[1] & 0xFFF0) == 0x80F0) { /* dbg */
        return (enum role)(op[1] & 0xF);
    }
    return counted && (op[0] & 0xFFF0) == 0xF380 && op[1] == 0x8810 ? RESTORE : PLAIN; /* msr */
}

static void instrument(plugin_id id, struct tb *tb)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct insn *const insn = qemu_plugin_tb_get_insn(tb, i);
        const uint16_t *const op = qemu_plugin_insn_data(insn);
        const size_t size = instruction_bytes(op[0]);
        struct step *const step = calloc(1, sizeof *step);

        if (!step) {
            abort();
        }
        step->address = qemu_plugin_insn_vaddr(insn);
        step->next = step->address + size;
        step->function = qemu_plugin_insn_symbol(insn);
        step->role = role_of(op, size, step->function);
        if (step->role == PLAIN || step->role >= MASK) {
            step->cycles = size == 2 ? narrow_cycles(op[0]) : wide_cycles(op[0], op[1]);
        }
        qemu_plugin_register_vcpu_insn_exec_cb(insn, on_step, 0, step);
    }
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv)
{
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    return 0;
}
