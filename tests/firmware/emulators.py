"""Boots raw images of real boards with RAM full of garbage, and returns what the UART sent.

A Renode script that fails still exits 0, and an aborted processor hangs, so callers judge text.
"""
import os
import random
import re
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 300
LONGEST_TEXT = 20000


@dataclass(frozen=True)
class Chip:
    flash_driver: str  # OpenOCD's
    flash: int
    ram: dict[int, int]  # sizes by address
    start: str = ""  # what a reset, or a boot loader, would do


@dataclass
class Boot:
    image: Path
    seconds: float
    send: bytes = b""  # once it has run for those seconds, after which it runs as long again
    read: tuple[int, ...] = ()
    uart: str = ""
    registers: dict[int, int] = field(default_factory=dict)
    complaints: list[str] = field(default_factory=list)


CHIPS = {
    "microbit": Chip("nrf51", 0, {0x20000000: 16 << 10}),
    "nrf52840dk": Chip("nrf5", 0, {0x20000000: 256 << 10}, "cpu VectorTableOffset 0"),
    "stm32f4discovery": Chip("stm32f2x", 0x08000000, {0x20000000: 128 << 10, 0x10000000: 64 << 10},
                             "cpu VectorTableOffset 0x08000000"),
    "hifive1-revb": Chip("fespi", 0x20010000, {0x80000000: 16 << 10}, "cpu PC 0x20010000"),
}


def write_garbage(chip: Chip, folder: Path) -> dict[int, Path]:
    files = {address: folder / f"garbage-{address:x}" for address in chip.ram}
    for address, path in files.items():
        path.write_bytes(random.Random(address).randbytes(chip.ram[address]))
    return files


def renode_steps(board: str, boot: Boot, folder: Path, number: int) -> list[str]:
    chip = CHIPS[board]
    load = (f'LoadHEX "{boot.image}"' if boot.image.suffix == ".hex"
            else f'LoadBinary "{boot.image}" {chip.flash}')
    run = f'emulation RunFor "{boot.seconds}"'
    return [
        f'python "print(\'boot {number}\')"',
        'emulation SetGlobalQuantum "0.001"',
        "mach create",
        f'machine LoadPlatformDescription "{HERE / board}.repl"',
        *(f'sysbus LoadBinary "{path}" {at}' for at, path in write_garbage(chip, folder).items()),
        f"sysbus {load}",
        chip.start,
        "emulation SetGlobalAdvanceImmediately true",
        f'uart CreateFileBackend "{folder}/uart-{number}" true',
        run,
        *(step for byte in boot.send
          for step in (f"uart WriteChar {byte}", 'emulation RunFor "0.0002"')),
        run if boot.send else "",
        *(f"sysbus ReadDoubleWord {address}" for address in boot.read),
        "Clear",
    ]


def boot_in_renode(prefix: Path, board: str, boots: list[Boot], folder: Path) -> None:
    """Fills in each boot's results. One Renode serves them all, since it is slow to start."""
    steps = [step for n, boot in enumerate(boots) for step in renode_steps(board, boot, folder, n)]
    script = folder / "boot.resc"
    script.write_text("\n".join(["logLevel 2", *steps, "quit", ""]))
    environment = dict(os.environ, CONDA_PREFIX=str(prefix), DOTNET_ROOT=f"{prefix}/lib/dotnet",
                       DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1", XDG_CONFIG_HOME=str(folder),
                       TMPDIR=str(folder))
    (folder / "renode").mkdir()
    (folder / "renode/config").write_text("[general]\nuse-synchronous-logging = True\n")
    log = subprocess.run([prefix / "bin/renode", "--disable-gui", "--console", "--plain", script],
                         input="quit\n", env=environment, stdout=subprocess.PIPE, text=True,
                         stderr=subprocess.STDOUT, timeout=TIMEOUT_SECONDS, check=True,
                         cwd=folder).stdout
    logs = re.split(r"^boot \d+\s*$", log, flags=re.MULTILINE)[1:]
    if len(logs) != len(boots) or "There was an error" in log:
        raise RuntimeError(f"Renode did not finish its script:\n{log}")
    for number, (boot, text) in enumerate(zip(boots, logs)):
        boot.uart = (folder / f"uart-{number}").read_text(errors="replace")
        values = re.findall(r"^0x([0-9A-F]{8})\s*$", text, re.MULTILINE)
        boot.registers = {address: int(value, 16) for address, value in zip(boot.read, values)}
        boot.complaints = re.findall(r"\[(?:WARNING|ERROR)\] (.*)", text)


def boot_microbit(boot: Boot, folder: Path, until: str) -> None:
    """Runs QEMU, without semihosting, until the UART's text matches `until`."""
    command = ["qemu-system-arm", "-M", "microbit", "-display", "none", "-monitor", "none",
               "-serial", "stdio", "-icount", "shift=6,sleep=off", "-d", "guest_errors",
               "-D", f"{folder}/errors", "-device", f"loader,file={boot.image}"]
    for address, path in write_garbage(CHIPS["microbit"], folder).items():
        command += ["-device", f"loader,file={path},addr={address},force-raw=on"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as qemu:
        watchdog = threading.Timer(TIMEOUT_SECONDS / 5, qemu.kill)
        watchdog.start()
        for line in qemu.stdout:
            boot.uart += line
            if re.search(until, boot.uart) or len(boot.uart) > LONGEST_TEXT:
                break
        watchdog.cancel()
        qemu.kill()
    boot.complaints = (folder / "errors").read_text().splitlines()
