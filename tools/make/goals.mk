# The everyday targets.

unknown = $(error there is no $1 "$2". Choose from: $(sort $3))
$(if $(filter $(BOARD),$(BOARDS)),,$(call unknown,board,$(BOARD),$(BOARDS)))

IMAGE = $(call image,$(PROGRAM),$(BOARD),$(CONFIG))

$(call goal,all,build the example for BOARD)
all: $(IMAGE)

$(call goal,run,run the example on an emulated BOARD)
run: $(IMAGE)
	@$(call run,$(BOARD),$<)

$(call suite,test,run the tests on the host and on every emulated board)

$(call goal,clean,remove all that was built)
clean:
	rm -rf $(BUILD)

$(call goal,help,show this list)
help:
	@printf '  make %-16s %s\n' $(foreach name,$(GOALS),$(name) $(call quote,$($(name).help)))
