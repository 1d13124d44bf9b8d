# The boards. docs/boards.md shows how to add one.

HOSTS := host64 host32
EMULATED := mps2-an385
REAL :=
BOARDS := $(sort $(EMULATED) $(REAL)) $(HOSTS)

# Time is counted in instructions, so every run of an image is the same.
QEMU_FLAGS := -display none -monitor none -serial stdio -semihosting
qemu_arm = qemu-system-arm -M $1 -icount shift=7,sleep=off
qemu_riscv = qemu-system-riscv32 -M $1 -bios none -icount shift=8,sleep=off

host64.arch := host

host32.arch := host
host32.cpu := -m32
host32.packages := gcc-multilib

mps2-an385.arch := cortex-m
mps2-an385.cpu := -mcpu=cortex-m3 -mthumb
mps2-an385.memory := mps2.ld
mps2-an385.sources := arch/boards/mps2.c arch/cortex-m/systick.c
mps2-an385.qemu := $(call qemu_arm,mps2-an385)
