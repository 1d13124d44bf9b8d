# The images for real boards, booted in Renode, or for the micro:bit in QEMU.

RENODE_VERSION := 1.16.1
RENODE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/snug/renode-$(RENODE_VERSION)

# The marker comes last, so that an interrupted installation is done again.
$(RENODE)/installed:
	@command -v micromamba >/dev/null || { \
	    echo 'Renode comes from conda-forge: install micromamba, or set RENODE to an environment'; \
	    echo 'that has renode-cli=$(RENODE_VERSION).'; exit 1; }
	@echo 'setup: installing Renode (1 GB) from conda-forge into $(RENODE)'
	@micromamba create -y -q -p $(RENODE) --override-channels -c conda-forge \
	    renode-cli=$(RENODE_VERSION)
	@touch $@

$(call suite,test-firmware,boot the images for real boards in Renode$(comma) and check `make flash`)
test-firmware.packages := openocd
CI_GOALS += test-firmware

$(call program,board-ccm,tests/firmware/ccm.c)
board-ccm.uses += check board_banks
tests/firmware/ccm.c.lint := stm32f4discovery

firmware_tests = startup timers $(if $(filter microbit,$1),,uart) \
    $(if $(filter stm32f4discovery,$1),ccm)
firmware_needs = $(call firmware_files,$1) $(if $(filter microbit,$1),,$(renode_needs)) \
    $(foreach name,$(call firmware_tests,$1),$(basename $(call real_image,board-$(name),$1)).bin)
renode_needs = $(if $(filter file,$(origin RENODE)),$(RENODE)/installed)

$(foreach b,$(REAL),$(eval firmware@$b.suite := test-firmware)$(eval firmware@$b.timeout := 400) \
    $(call script,firmware@$b,python3 tests/firmware/test_firmware.py $b $(BUILD) $(RENODE), \
        $(call firmware_needs,$b)))
