$(call program,control,$(wildcard examples/control/*.c))
control.uses += kernel
$(call test,control,$(EMULATED))
control.expect := ^Done: no period and no byte was lost
control.timeout := 30

# The same through the board's own UART, with a script at the far end.
$(call program,control_wired,$(control.sources))
control_wired.uses += kernel
control_wired.cflags := -DCONTROL_WIRED=1
control_wired_image := $(call image,control_wired,mps2-an385)
$(call script,control_uart,python3 tests/kernel/far_end.py \
    $(call run,mps2-an385,$(control_wired_image)),$(control_wired_image))
control_uart.expect := $(control.expect)
