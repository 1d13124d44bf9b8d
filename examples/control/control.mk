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

# In slices, at 31 million instructions a second: 64 MHz, if each took two cycles.
$(call program,control_sliced,$(control.sources))
control_sliced.uses += kernel
control_sliced.cflags := -DCONTROL_SLICED=1
control_sliced.arguments := -icount shift=5
control_sliced.expect := $(control.expect)
$(call test,control_sliced,mps2-an385 mps2-an505 virt)

# Without slices the same program must miss periods.
$(call program,control_unsliced,$(control.sources) tests/slices/no_slices.c)
$(foreach key,uses cflags arguments,$(eval control_unsliced.$(key) += $(control_sliced.$(key))))
control_unsliced.ldflags := -Wl,--wrap=snug_kernel_use_slices
control_unsliced.expect := collections, [1-9][0-9]* missed
control_unsliced.status := 1
control_unsliced.quick := no
$(call test,control_unsliced,mps2-an385)
