"""Usage: measure.py COMPILER_FLAGS...

Snug's malloc as it ships, beside the recorded peers. Fails if a figure is past its limit.
"""
import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from runpy import run_path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
BENCH = HERE.parent
ROOT = BENCH.parents[1]
RUN = run_path(str(BENCH / "run"))
SIX: list[str] = RUN["WORKLOADS"][:6]
HEAP = 65536
SOURCES = [*(ROOT / "gc" / f"{part}.c" for part in ("heap", "collect", "allocate", "fixed")),
           *(ROOT / "arch" / name for name in ("libc/malloc.c", "cortex-m/heap_port.c",
                                               "linker_symbols.c"))]
GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-mthumb", "-Os", "-ffunction-sections",
       "-fdata-sections", f"-I{BENCH}", f"-I{ROOT}/gc", f"-I{ROOT}/arch"]
ON_BOARD = ["-nostartfiles", "-Wl,--gc-sections,--no-warn-rwx-segments", f"-T{BENCH}/board.ld",
            f"{BENCH}/board.c"]
CALLS = ["malloc", "free", "realloc", "snug_try_fixed"]

# About 2% above what was last measured.
LIMITS = {
    "cycles": 243,
    "cycles beside collected objects": 311,
    "cycles under a scheduler": 445,
    "worst malloc": 342,
    "worst free": 232,
    "worst realloc": 1034,
    "worst snug_try_fixed": 438,
    "smallest heap, per cent of TLSF's": 100,
    "flash": 6480,
}


class Bench:
    def __init__(self, folder: Path, flags: list[str]) -> None:
        self.folder = folder
        self.gcc = [*GCC, f"-I{HERE}", *flags]
        self.meter = folder / "meter.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", BENCH / "meter.c", "-o", self.meter],
                       check=True)
        subprocess.run([*self.gcc, "-c", *SOURCES], cwd=folder, check=True)

    def link(self, *sources: Path, option: str = "NONE") -> Path:
        image = self.folder / f"{sources[0].stem}-{option}.elf"
        objects = [] if option == "EMPTY" else sorted(self.folder.glob("*.o"))
        subprocess.run([*self.gcc, f"-D{option}", "--specs=nano.specs", *ON_BOARD, *sources,
                        *objects, "-o", image], check=True)
        return image

    def link_peer(self, name: str, sources: list[Path], flags: list[str]) -> Path:
        """The same on the C library's own malloc."""
        image = self.folder / f"{name}.elf"
        subprocess.run([*GCC, f"-I{BENCH}/libc", *flags, *ON_BOARD, *sources, "-o", image],
                       check=True)
        return image

    def run(self, image: Path, workload: int, heap: int = HEAP) -> dict[str, int]:
        figures: dict[str, int] | None = RUN["emulate"](image, [workload, heap, 1, 1], self.meter)
        if not figures:
            sys.exit(f"{image.name} ran out of memory in {SIX[workload]}")
        return figures


def peers(column: str, only: str = "") -> list[float]:
    """The least figure in each workload, among the allocators or for one of them."""
    with (BENCH / "peers.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [min(float(row[column]) for row in rows
                if row["workload"] == name and row[column][0].isdigit()
                and only in ("", row["peer"])) for name in SIX]


def show(label: str, row: list[float]) -> float:
    print(f"{label:34}", *(f"{value:11.0f}" for value in [*row, geometric_mean(row)]), flush=True)
    return geometric_mean(row)


def on_workloads(bench: Bench) -> dict[str, float]:
    figures = {}
    print(" " * 34, *(f"{name:>11}" for name in [*SIX, "mean"]))
    show("cycles of the best peer", peers("cycles_per_object"))
    reference = RUN["build"](bench.folder / "newlib.elf", BENCH / "libc", [])
    sums = [RUN["emulate"](reference, [index, 2 * HEAP, 1, 1])["checksum"] for index in range(6)]
    for label, option in (("cycles under a scheduler", "UNDER_A_SCHEDULER"),
                          ("cycles beside collected objects", "BESIDE_COLLECTED_OBJECTS"),
                          ("cycles", "NONE")):
        image = bench.link(BENCH / "workloads.c", option=option)
        runs = [bench.run(image, index) for index in range(6)]
        if [got["checksum"] for got in runs] != sums:
            sys.exit(f"{label}: the data was corrupted")
        figures[label] = show(label, [got["heap_cycles"] / got["objects"] for got in runs])

    def smallest(index: int) -> float:
        return float(RUN["smallest_heap"](
            lambda heap: RUN["emulate"](image, [index, heap, 1, 1]), 256))

    figures["worst malloc"] = max(got["worst_call"] for got in runs)
    figures["smallest heap, per cent of TLSF's"] = (
        100 * show("smallest heap", [smallest(index) for index in range(6)])
        / show("smallest heap of TLSF", peers("smallest_heap", "tlsf")))
    return figures


def worst_calls(bench: Bench) -> dict[str, float]:
    image = bench.link(HERE / "worst.c")
    figures: dict[str, float] = {}
    for index, call in enumerate(CALLS):
        runs = [bench.run(image, index, heap) for heap in (16 << 10, 8 << 20)]
        if not all(got["refusals"] for got in runs):
            sys.exit(f"the heap was never full while {call} was timed")
        figures[f"worst {call}"] = max(got["worst_call"] for got in runs)
    return figures


def flash(bench: Bench) -> int:
    def binutil(name: str, image: Path) -> list[str]:
        return subprocess.check_output([f"arm-none-eabi-{name}", image], text=True).split()

    full, empty = (bench.link(HERE / "flash.c", option=name) for name in ("NONE", "EMPTY"))
    if any(name.startswith(("snug_mark", "snug_sweep")) for name in binutil("nm", full)):
        sys.exit("a program with no collected objects links the collector")
    return sum(map(int, binutil("size", full)[6:8])) - sum(map(int, binutil("size", empty)[6:8]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), sys.argv[1:])
        figures = on_workloads(bench)
        for name, cycles in worst_calls(bench).items():
            figures[name] = max(cycles, figures.get(name, 0))
        figures["flash"] = flash(bench)
    print()
    for name, limit in LIMITS.items():
        print(f"{name:34} {figures[name]:11.0f}   at most {limit}")
    if missed := [name for name, limit in LIMITS.items() if figures[name] > limit]:
        sys.exit(f"past the limit: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
