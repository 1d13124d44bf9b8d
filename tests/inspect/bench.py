"""Times writing and opening the report. Usage: bench.py PROGRAM, which is built from large.c."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import Browser
from support import TOOLS


def seconds(action, *arguments, **options):
    start = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - start


def ask_about_an_object(browser):
    browser.click("canvas")
    browser.text("#object")


with tempfile.TemporaryDirectory() as folder:
    browser = Browser()
    for shape in ("strings", "tangle", "chain"):
        log, page = Path(folder, "uart.log"), Path(folder, f"{shape}.html")
        log.write_bytes(subprocess.check_output([sys.argv[1], shape]))
        command = [sys.executable, TOOLS / "snug_report.py", log, "-o", page]
        print(
            f"{shape}: {log.stat().st_size / 1e6:.0f} MB of log, "
            f"written in {seconds(subprocess.check_output, command):.1f} s, "
            f"opened in {seconds(browser.open, page):.2f} s, "
            f"a click in {seconds(ask_about_an_object, browser) * 1000:.0f} ms"
        )
    browser.close()
