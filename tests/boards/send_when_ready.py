#!/usr/bin/env python3
"""Runs a command, and sends it the bytes that uart.c expects once it has printed "ready"."""
import subprocess
import sys

with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as board:
    for line in board.stdout:
        print(line.decode(errors="replace"), end="", flush=True)
        if line.strip() == b"ready":
            board.stdin.write(bytes(range(0, 256, 4)))
            board.stdin.flush()
sys.exit(board.returncode)
