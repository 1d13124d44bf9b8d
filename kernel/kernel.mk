# A program gets the kernel with `NAME.uses += kernel`.
kernel.sources = $(wildcard kernel/*.c) arch/$(arch)/kernel_port.c
