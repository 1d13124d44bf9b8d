$(call program,board-startup,tests/boards/startup.c)
$(call test,board-startup,$(HOSTS) $(EMULATED))
$(call test,board-startup,mps2-an385,newlib picolibc lto clang clang+lto)

$(call program,board-timers,tests/boards/timers.c)
$(call test,board-timers,$(EMULATED))
board-timers.timeout := 30

$(call program,board-uart,tests/boards/uart.c)
$(call test,board-uart,$(EMULATED))
board-uart.timeout := 30
board-uart.wrapper := python3 tests/boards/send_when_ready.py

$(call program,board-memory,tests/boards/memory.c)
$(call test,board-memory,$(EMULATED))
$(call test,board-memory,mps2-an385,newlib picolibc)
board-memory.uses += board_banks

# $(call board_fault,FAULT,EXIT STATUS,LAST WORDS,BOARDS)
board_fault = $(call program,board-$1,tests/boards/faults.c)$(call test,board-$1,$4) \
    $(eval board-$1.cflags := -DFAULT=$1 -Wno-unused-function)$(eval board-$1.status := $2) \
    $(eval board-$1.expect := $3)$(eval board-$1.timeout := 30)
fault_boards := microbit mps2-an385 mps2-an505 sifive_e

$(call board_fault,trap,71,^fault: exception 0x00000003 at 0x0*[1-9a-f],$(fault_boards))
$(call board_fault,overflow,71,^fault: (main stack overflow|exception 0x00000007),$(EMULATED))
$(call board_fault,panic,70,^snug panic: planted at 0x00001234,$(fault_boards))
$(call board_fault,assertion,134,snug_board_name.*faults.c,$(fault_boards))
$(call board_fault,status,3,^no newline,$(fault_boards))
$(call test,board-panic,mps2-an385,lto clang+lto)

# A script, because a test would link check.c, and with it the C library.
$(call program,board-bare,tests/boards/bare.c)
bare_image := $(call image,board-bare,mps2-an385,lto)
$(call script,board-bare@mps2-an385+lto,$(call run,mps2-an385,$(bare_image)),$(bare_image))

$(call program,board-nrf-revisions,tests/boards/nrf_revisions.c)
$(call test,board-nrf-revisions,host64)

$(call program,board-atomics,tests/boards/atomics.c)
$(call test,board-atomics,virt sifive_e)
reservation_images := $(foreach b,virt sifive_e,$(call image,board-atomics,$b) $(call image,gateway,$b))
$(call script,board-reservations,python3 tests/boards/test_reservations.py $(reservation_images), \
    $(reservation_images))

# A Cortex-M55 with vector registers and no floating point. It runs only these tests.
$(call new_board,mps3-an547,cortex-m,-mcpu=cortex-m55+nofp -mthumb -mfloat-abi=hard, \
    tests/boards/an547.ld,tests/boards/an547.c arch/cortex-m/systick.c)
mps3-an547.cflags := -USNUG_BOARD_REAL
mps3-an547.qemu := $(call qemu_arm,mps3-an547)
$(foreach name,kernel_floating kernel_overflow_masked board-overflow, \
    $(call test,$(name),mps3-an547,Os clang+Os))
