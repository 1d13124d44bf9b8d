"""Prints the modelled cycles of each row of bench.c. Usage: bench.py PLUGIN COMMAND..."""
import re
import subprocess
import sys

# In the order of bench.c's `enum row`.
ROWS = [
    ("snug_strdup", "characters"),
    ("snug_format", "characters"),
    ("snug_append of 10 characters", "calls"),
    ("snug_vector_push of a number", "calls"),
    ("snug_vector_push of a pointer", "calls"),
    ("snug_vector_new of 12 bytes", "calls"),
    ("snug_vector_append of 10 numbers", "calls"),
    ("snug_vector_truncate by one", "calls"),
    ("snug_new of a variant", "calls"),
    ("snug_collect, a list of a plain type", "values"),
    ("snug_collect, a list of variants", "values"),
    ("snug_collect, a list of exact variants", "values"),
    ("snug_collect, an array of exact variants", "values"),
]
SIZES = 10, 100, 1000


def cycles(row, size):
    command = [*sys.argv[2:], "-plugin", sys.argv[1]]
    for offset, value in (0, row), (4, size):
        command += ["-device", f"loader,addr={0x21000000 + offset},data={value},data-len=4"]
    output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                            timeout=120, check=True).stderr
    total, spans = map(int, re.search(r"cycles=(\d+) .* spans=(\d+)", output).groups())
    return total / (size if ROWS[row][1] == "values" else spans)


def main():
    print("Modelled Cortex-M3 cycles for each call or value, collections included, in 128 KiB")
    print(f"{'':42}{'size is':12}" + "".join(f"{size:8}" for size in SIZES))
    outgrown = []
    for row, (name, unit) in enumerate(ROWS):
        figures = [cycles(row, size) for size in SIZES]
        print(f"{name:42}{unit:12}" + "".join(f"{figure:8.0f}" for figure in figures))
        if figures[2] > figures[1] * (15 if unit == "characters" else 1.5):
            outgrown.append(name)
    if outgrown:
        sys.exit(f"The cost outgrows the work: {', '.join(outgrown)}")


main()
