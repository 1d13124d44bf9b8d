# The boards. docs/contributing.md shows how to add one.

HOSTS := host64 host32
EMULATED := microbit mps2-an385 mps2-an386 mps2-an500 mps2-an505 netduinoplus2 sifive_e virt
REAL := hifive1-revb microbit nrf52840dk stm32f4discovery
BOARDS := $(sort $(EMULATED) $(REAL)) $(HOSTS)

# $(call is_real,BOARD,CONFIGS): whether an image is for silicon.
is_real = $(filter real,$2)$(filter-out $(EMULATED) $(HOSTS),$1)

# Time is counted in instructions, so every run of an image is the same.
QEMU_FLAGS := -display none -monitor none -serial stdio -semihosting
qemu_arm = qemu-system-arm -M $1 -icount shift=7,sleep=off
qemu_riscv = qemu-system-riscv32 -M $1 -bios none -icount shift=8,sleep=off

host64.arch := host

host32.arch := host
host32.cpu := -m32
host32.packages := gcc-multilib

cortex-m0 := -mcpu=cortex-m0 -mthumb
cortex-m3 := -mcpu=cortex-m3 -mthumb
cortex-m4f := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16
cortex-m7f := -mcpu=cortex-m7 -mthumb -mfloat-abi=hard -mfpu=fpv5-d16
cortex-m33f := -mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16

fe310 := arch/boards/fe310.c arch/boards/fe310_atomics.c
mps2 := arch/boards/mps2.c arch/cortex-m/systick.c
nrf := arch/boards/nrf.c arch/deadlines.c
stm32f4 := arch/boards/stm32f4.c arch/cortex-m/systick.c

# $(call new_board,NAME,PROCESSOR,CPU FLAGS,LINKER SCRIPT,SOURCES)
new_board = $(eval $1.arch := $2)$(eval $1.cpu := $3)$(eval $1.memory := $4)$(eval $1.sources := $5)

$(call new_board,mps2-an385,cortex-m,$(cortex-m3),mps2.ld,$(mps2))
mps2-an385.qemu := $(call qemu_arm,mps2-an385)

$(call new_board,mps2-an386,cortex-m,$(cortex-m4f),mps2.ld,$(mps2))
mps2-an386.qemu := $(call qemu_arm,mps2-an386)

$(call new_board,mps2-an500,cortex-m,$(cortex-m7f),mps2.ld,$(mps2))
mps2-an500.qemu := $(call qemu_arm,mps2-an500)

$(call new_board,mps2-an505,cortex-m,$(cortex-m33f),mps2-an505.ld,$(mps2))
mps2-an505.cflags := -DSNUG_MPS2_AN505 -DSNUG_BOARD_IRQS=124
mps2-an505.qemu := $(call qemu_arm,mps2-an505)

$(call new_board,microbit,cortex-m,$(cortex-m0),nrf51822.ld,$(nrf))
microbit.cflags := -DSNUG_UART_TX_PIN=24 -DSNUG_UART_RX_PIN=25 -DSNUG_NRF51
microbit.qemu := $(call qemu_arm,microbit)
microbit.openocd := interface/cmsis-dap.cfg target/nrf51.cfg

$(call new_board,nrf52840dk,cortex-m,$(cortex-m4f),nrf52840.ld,$(nrf))
nrf52840dk.cflags := -DSNUG_UART_TX_PIN=6 -DSNUG_UART_RX_PIN=8 -DSNUG_BOARD_IRQS=48
nrf52840dk.openocd := arch/boards/nrf52840dk.cfg

$(call new_board,netduinoplus2,cortex-m,$(cortex-m4f),netduinoplus2.ld,$(stm32f4))
netduinoplus2.cflags := -DSNUG_BOARD_IRQS=82
netduinoplus2.qemu := $(call qemu_arm,netduinoplus2)

$(call new_board,stm32f4discovery,cortex-m,$(cortex-m4f),stm32f407.ld,$(stm32f4))
stm32f4discovery.cflags := -DSNUG_BOARD_IRQS=82
stm32f4discovery.openocd := board/stm32f4discovery.cfg

$(call new_board,virt,riscv,,virt.ld,arch/boards/virt.c)
virt.qemu := $(call qemu_riscv,virt)

$(call new_board,sifive_e,riscv,-march=rv32imc,fe310.ld,$(fe310))
sifive_e.qemu := $(call qemu_riscv,sifive_e$(comma)revb=true)

$(call new_board,hifive1-revb,riscv,-march=rv32imc,fe310.ld,$(fe310))
hifive1-revb.openocd := board/sifive-hifive1-revb.cfg
