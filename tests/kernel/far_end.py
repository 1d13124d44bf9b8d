#!/usr/bin/env python3
"""Runs the control example's emulator, and sends a frame to its UART for each `.` that it prints.

An emulated UART has no baud rate, so only this exchange keeps the bytes to a pace.
"""
import subprocess
import sys

FRAME_BYTES = 96
FRAMES = 40


def main():
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as board:
        frames = 0
        while byte := board.stdout.read(1):
            sys.stdout.buffer.write(byte)
            if byte == b"." and frames < FRAMES:
                first = frames * FRAME_BYTES
                board.stdin.write(bytes(n % 251 for n in range(first, first + FRAME_BYTES)))
                frames += 1
    return board.returncode


if __name__ == "__main__":
    sys.exit(main())
