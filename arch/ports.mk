# Each processor's tools, flags and sources.

heap_port = $(wildcard arch/$(arch)/heap_port.[cS])
firmware_sources = arch/linker_symbols.c arch/whole_words.c arch/startup.c arch/report.c
firmware_ldflags = -nostartfiles -Llinker -Wl,-z,noexecstack

# Clang borrows the GNU toolchain's C library, linker and run-time library.
libc_headers = $(addprefix -isystem ,$(shell $(tools)gcc $(cpu) $($(libc).specs) -xc -E -v \
    /dev/null 2>&1 | sed -n '/^ \/[^ ]*$$/{/gcc\/[^/]*\/[^/]*\/include\(-fixed\)\?$$/!p}'))
llvm_plugin = -fno-lto -Wl,-plugin,$(shell $(clang) -print-resource-dir)/../../LLVMgold.so

# A part, for programs that call snug_board_add_banks.
board_banks.sources := arch/board_banks.c

nano.specs := --specs=nano.specs
picolibc.specs := --specs=picolibc.specs
nano.glue := arch/libc/newlib.c arch/libc/sbrk.c
newlib.glue := $(nano.glue)
picolibc.glue := arch/libc/picolibc.c arch/libc/sbrk.c

cortex-m.tools := arm-none-eabi-
cortex-m.libc := nano
cortex-m.cflags := -D_DEFAULT_SOURCE=
cortex-m.clang = --target=arm-none-eabi $(cpu) -fshort-enums -nostdlibinc $(libc_headers)
cortex-m.clang_lto = $(llvm_plugin)
cortex-m.ldflags = $(firmware_ldflags)
cortex-m.sources = $(firmware_sources) arch/cortex-m/startup.c
cortex-m.packages := gcc-arm-none-eabi libnewlib-arm-none-eabi
cortex-m.emulator := qemu-system-arm

# Naming Zicsr in -march would make GCC pick the wrong libraries; the older ISA includes it.
riscv.tools := riscv64-unknown-elf-
riscv.libc := picolibc
riscv.cpu := -march=rv32imac -mabi=ilp32
riscv.gcc := -misa-spec=2.2
riscv.cflags := -D_DEFAULT_SOURCE=
riscv.clang = --target=riscv32-unknown-elf $(cpu) -nostdlibinc $(libc_headers)
riscv.clang_lto = $(llvm_plugin) -Wl,-plugin-opt=-target-abi=ilp32
riscv.ldflags = $(firmware_ldflags)
riscv.sources = $(firmware_sources) arch/riscv/startup.c arch/riscv/interrupts.c arch/deadlines.c
riscv.packages := gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf
riscv.emulator := qemu-system-misc

host.sanitize := address,undefined
host.cflags = -U_GNU_SOURCE -D_GNU_SOURCE= $(foreach list,$(filter-out none,$(call choice,sanitize)), \
    -fsanitize=$(list) -fno-sanitize-recover=all)
host.clang = $(cpu)
host.sources := arch/host/board.c
host.packages := gcc libc6-dev
