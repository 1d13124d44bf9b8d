# Images for real boards, and attaching a debugger to any board.

OPENOCD := openocd
GDB := gdb-multiarch

# $(call real_image,PROGRAM,BOARD): a board that is also emulated needs the configuration `real`.
$(call config,real)
real_image = $(call image,$1,$2,$(subst $(space),+,$(strip $(if $(filter $2,$(EMULATED)),real) \
    $(filter-out real default,$(subst +, ,$(CONFIG))))))
firmware_files = $(addprefix $(BUILD)/$1/firmware.,elf bin hex)
openocd = $(OPENOCD) -c 'gdb_port $1; tcl_port disabled; telnet_port disabled' \
    $(addprefix -f ,$($(BOARD).openocd))

ifneq ($(filter firmware flash,$(MAKECMDGOALS)),)
$(if $(filter $(BOARD),$(REAL)),,$(call unknown,real board,$(BOARD),$(REAL)))
endif

$(foreach name,$(REAL),$(BUILD)/$(name)/firmware.elf): $$(call real_image,$(PROGRAM),$$(board)) FORCE
	@mkdir -p $(@D) && { cmp -s $< $@ || cp $< $@; }

$(BUILD)/%.bin: $(BUILD)/%.elf
	@$(tools)objcopy -O binary $< $@

$(BUILD)/%.hex: $(BUILD)/%.elf
	@$(tools)objcopy -O ihex $< $@

$(call goal,firmware,write firmware.elf$(comma) .bin and .hex for a real BOARD)
firmware.packages = $(board_packages) python3
firmware: $(call firmware_files,$(BOARD))
	@echo $^
	@$($($(BOARD).arch).tools)nm $< | python3 tools/firmware_size.py

$(call goal,flash,program and verify a real BOARD through OpenOCD)
flash.packages = $(firmware.packages) openocd
flash: firmware
	@tools/flash $(BOARD) $(BUILD)/$(BOARD)/firmware.hex $(call openocd,disabled)

$(call goal,debug,attach GDB to BOARD: in QEMU$(comma) or through OpenOCD if it is real)
debug.packages = $(board_packages) gdb-multiarch $(if $(on_silicon),openocd,$(emulator_packages))
gdb = $(GDB) -q -x tools/snug_gdb.py $<
debug: $(IMAGE)
ifneq ($(on_silicon),)
	$(gdb) -ex "target extended-remote | $(call openocd,pipe)" $(GDB_FLAGS)
else ifneq ($($(BOARD).qemu),)
	@tools/debug $(call run,$(BOARD),$<) -- $(gdb) $(GDB_FLAGS)
else
	$(gdb) $(GDB_FLAGS)
endif
