# The images for real boards, booted in Renode, or for the micro:bit in QEMU.

RENODE_VERSION := 1.16.1
MICROMAMBA ?= micromamba
RENODE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/snug/renode-$(RENODE_VERSION)

# The marker comes last, so that an interrupted installation is done again.
$(RENODE)/installed:
	@command -v $(MICROMAMBA) >/dev/null || { printf '%s\n' \
	    'Renode comes from conda-forge through micromamba, which Debian 12 does not package.' \
	    'Put that one program on the PATH, or name it with MICROMAMBA=. Or give RENODE= a conda' \
	    'environment that has renode-cli $(RENODE_VERSION). BOARD=microbit needs neither.'; exit 1; }
	@echo 'setup: installing Renode (1 GB) from conda-forge into $(RENODE)'
	@$(MICROMAMBA) create -y -q -p $(RENODE) --override-channels -c conda-forge \
	    renode-cli=$(RENODE_VERSION)
	@touch $@

$(RENODE)/bin/renode:
	@echo 'RENODE=$(RENODE) has no bin/renode.'; exit 1

$(call suite,test-firmware,test the images for real boards and `make flash`; needs micromamba$(comma) for Renode)
test-firmware.packages := openocd
CI_GOALS += test-firmware

$(call program,board-ccm,tests/firmware/ccm.c)
board-ccm.uses += check board_banks
tests/firmware/ccm.c.lint := stm32f4discovery

firmware_tests = startup timers $(if $(filter microbit,$1),,uart) \
    $(if $(filter stm32f4discovery,$1),ccm)
# Renode comes first, so that make does not build everything before it finds that missing.
firmware_needs = $(if $(filter microbit,$1),,$(renode_needs)) $(call firmware_files,$1) \
    $(foreach name,$(call firmware_tests,$1),$(basename $(call real_image,board-$(name),$1)).bin)
renode_needs = $(RENODE)/$(if $(filter file,$(origin RENODE)),installed,bin/renode)

$(foreach b,$(REAL),$(eval firmware@$b.suite := test-firmware)$(eval firmware@$b.timeout := 400) \
    $(call script,firmware@$b,python3 tests/firmware/test_firmware.py $b $(BUILD) $(RENODE), \
        $(call firmware_needs,$b)))
