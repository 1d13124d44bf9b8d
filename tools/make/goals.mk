# The everyday targets.

unknown = $(error there is no $1 "$2". Choose from: $(sort $3))
$(if $(filter $(BOARD),$(BOARDS)),,$(call unknown,board,$(BOARD),$(BOARDS)))

IMAGE = $(call image,$(PROGRAM),$(BOARD),$(CONFIG))
on_silicon = $(call is_real,$(BOARD),$(subst +, ,$(CONFIG)))

board_packages = $($($(BOARD).arch).packages) $($(BOARD).packages)
emulator_packages = $($($(BOARD).arch).emulator)
TOOLCHAIN_PACKAGES := $(foreach name,cortex-m riscv host $(HOSTS),$($(name).packages)) clang \
    llvm-dev g++ picolibc-arm-none-eabi
PACKAGES += $(TOOLCHAIN_PACKAGES) $(cortex-m.emulator) $(riscv.emulator) python3

$(call goal,setup,install what the other goals on the line need; alone$(comma) what `make test` needs)
setup_goals = $(or $(filter-out setup,$(MAKECMDGOALS)),test)
packages_for = $(if $(filter all run firmware flash debug format clean help,$1),,$(PACKAGES)) \
    $($1.packages) $(foreach pooled,$($1.pools),$($(pooled).packages))
packages:
	@tools/setup $(sort $(foreach name,$(setup_goals),$(call packages_for,$(name))))

# Make brings its makefiles up to date before it starts on any goal, even with -j.
Makefile: | $(if $(filter setup,$(MAKECMDGOALS)),packages)
.PHONY: packages
setup: packages
	@:

$(call goal,all,build the example for BOARD)
all.packages = $(board_packages)
all: $(IMAGE)

$(call goal,run,run the example on an emulated BOARD)
run.packages = $(board_packages) $(emulator_packages)
run: $(if $(on_silicon),,$(IMAGE))
	@$(if $(on_silicon),$(error $(BOARD) is a real board: use `make flash`))$(call run,$(BOARD),$<)

$(call suite,test,run the everyday tests; with ONLY or BOARD$(comma) any test that matches)
$(call suite,test-all,run the tests on every emulated board and in every configuration)
test-all.pools := test

$(call goal,clean,remove all that was built)
clean:
	rm -rf $(BUILD)

$(call goal,help,show this list)
help:
	@printf '  make %-16s %s\n' $(foreach name,$(GOALS),$(name) $(call quote,$($(name).help)))
	@printf '\n  %-10s %s' \
	    BOARD= 'emulated: $(EMULATED)' '' 'real: $(REAL)' '' 'this machine: $(HOSTS)' \
	    PROGRAM= 'what to build, run or flash in place of the gateway example' \
	    CONFIG= 'any of these, joined by +: $(CONFIGS)' \
	    ONLY= 'run only the tests whose names contain one of these words' \
	    JOBS= 'how many cores to use (all)' V=1 'show commands and the output of every test' \
	    | fold -s -w 110
	@echo

# For .ci/run. The suites that fragments add to CI_GOALS run as one, to keep every core busy.
SUITES += ci-suites
ci-suites.pools = $(filter $(SUITES),$(CI_GOALS))
ci-goals.pools = lint $(CI_GOALS)
.PHONY: ci-suites ci-goals
ci-goals:
	@echo ci-suites $(filter-out $(SUITES),$(CI_GOALS)) lint
