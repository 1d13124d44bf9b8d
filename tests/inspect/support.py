"""What the tests of the host tools share."""

import os
import shlex
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent.parent / "tools"
FIXTURE = HERE / "format-1.log"
sys.path.insert(0, str(TOOLS))

from heapview.snapshot import find_snapshots  # noqa: E402

BASE = 0x20000000


def heaps_in(text):
    return [snapshot.heap() for snapshot in find_snapshots("log", text)]


def frame(records):
    """Numbers and checksums records, as docs/reference/snapshot-format.md says."""
    lines, crc = [], 0
    for number, record in enumerate(records):
        body = f"{number:x} {record}"
        crc = zlib.crc32(body.encode(), crc)
        lines.append(f"@snug {body} *{crc:08x}\n")
    return "".join(lines)


def word(name):
    return "'" + quote(name, safe="")


def graph_snapshot(sizes, edges, roots, kinds=None, names=("node",), label="", task="", *,
                   words=(), holder="stack", type_sizes=None, more=()):
    """Object i has the type names[kinds[i]]. `roots` are objects, held by the stack of `task`.

    `edges` are declared fields and `words` undeclared ones, as pairs. `more` are records.
    """
    kinds = kinds or [0] * len(sizes)
    addresses = [BASE]
    for size in sizes:
        addresses.append(addresses[-1] + size)
    records = [f"snapshot 1 4 {word(label)}"]
    records += [
        f"type {kind:x} declared {size:x} {word(name)}"
        for kind, (name, size) in enumerate(zip(names, type_sizes or [64] * len(names)))
    ]
    records.append(f"bank {BASE:x} {sum(sizes):x}")
    records += [f"items {kind:x} {size:x} 1" for kind, size in zip(kinds, sizes)]
    used = [0] * len(sizes)
    for tag, pointers in ("fields", edges), ("words", words):
        last = 0
        for source, target in pointers:
            slot = addresses[source] + used[source]
            used[source] += 4
            records.append(f"{tag} {slot - last:x} {addresses[target] - slot:x}")
            last = slot
    pins = int(holder != "declared")
    records += [
        f"roots {holder} {pins} {word(task)} {0x100 + 4 * i:x} {addresses[root]:x}"
        for i, root in enumerate(roots)
    ]
    return frame([*records, *more, "end"])


def timeouts_snapshot(count, label=""):
    """A list of small timeouts. Each keeps a session, which keeps a buffer and pins a key."""
    firsts = range(0, 4 * count, 4)
    edges = [(i + 1, i + 2) for i in firsts] + [(i, i + 1) for i in firsts]
    edges += [(i, i + 4) for i in firsts[:-1]]
    return graph_snapshot(
        [16, 32, 160, 48] * count, edges, [0], [0, 1, 2, 3] * count,
        ("timeout", "session", "buffer", "key"), label,
        words=[(i + 1, i + 3) for i in firsts], holder="declared",
    )


def target():
    """The command that runs the image under test, from the makefile. The image comes last."""
    return shlex.split(os.environ["TARGET"])


def run_target():
    return subprocess.run(
        target(), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=100
    ).stdout


def run_gdb(*commands):
    """What each command printed, by command, with the target halted at reset to start with."""
    with tempfile.TemporaryDirectory() as folder:
        qemu = [f"file:{folder}/uart" if each == "stdio" else each for each in target()]
        gdb = ["gdb-multiarch", "-batch", "-nx", "-x", TOOLS / "snug_gdb.py", qemu[-1]]
        for command in (*commands, "kill"):
            gdb += ["-ex", "echo \\n<next>\\n", "-ex", command]
        output = subprocess.run(
            [TOOLS / "debug", *qemu, "--", *gdb],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=100,
        ).stdout
        answers = [each.strip("\n") for each in output.split("\n<next>\n")[1:]]
        return answers[: len(commands)], Path(folder, "uart").read_text()


class WithFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.log, self.page = Path(folder.name, "uart.log"), Path(folder.name, "report.html")

    def report(self, log, *options):
        self.log.write_bytes(log if isinstance(log, bytes) else log.encode())
        command = [sys.executable, TOOLS / "snug_report.py", self.log, "-o", self.page, *options]
        return subprocess.run(command, capture_output=True, text=True, timeout=100)
