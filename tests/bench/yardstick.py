"""The yardstick's runner as a module, and the images and plugins that its users need."""
import importlib.machinery
import importlib.util
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
_loader = importlib.machinery.SourceFileLoader("run", str(HERE / "run"))
runner = importlib.util.module_from_spec(importlib.util.spec_from_loader("run", _loader))
_loader.exec_module(runner)

SHAPE_HEAP = 131072  # for the tree and the comb
HEAP = 65536


def build_plugin(folder, name):
    plugin = folder / f"{name}.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", HERE / f"{name}.c", "-o", plugin], check=True)
    return plugin


def build_snug(folder, *flags, name="snug"):
    """As shipped: at -Os, with no link-time optimisation, by the route that IDE projects take."""
    sources = [f"@{HERE}/snug/flags", *sorted((HERE.parent.parent / "gc").glob("*.c"))]
    return runner.build(folder / f"{name}.elf", HERE / "snug", [*sources, *flags])


def build_two_files(folder):
    subprocess.run([HERE.parent.parent / "tools/amalgamate.py", folder], check=True)
    options = [word for word in (HERE / "snug/flags").read_text().split()
               if word.startswith("-") and not word.startswith("-I")]
    return runner.build(folder / "two.elf", HERE / "snug",
                        [*options, f"-I{folder}", folder / "snug.c"])


def code_bytes(image):
    return int(subprocess.check_output(["arm-none-eabi-size", image], text=True).split()[6])


def heap_for(workload):
    return SHAPE_HEAP if workload.startswith("collect_") else HEAP


def table_in(source):
    """The rows of the table of cases in calls.c or crowds.c: each a name and its other fields."""
    rows = re.findall(r'^    \{"(.*)", (.*)\},$', (HERE / source).read_text(), re.M)
    return [(name, *fields.split(", ")) for name, fields in rows]
