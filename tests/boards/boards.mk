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
