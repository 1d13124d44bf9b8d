# Builds the chosen tests of a suite, and hands them to the runner.
# A test is called PROGRAM@BOARD+CONFIG, or by its script's name, which may end likewise.

check.sources := tests/check.c

test_name = $(firstword $(subst @, ,$1))
test_folder = $(word 2,$(subst @, ,$1))
test_board = $(firstword $(subst +, ,$(call test_folder,$1)))
test_image = $(if $($1.command),,$(BUILD)/$(call test_folder,$1)/$(call test_name,$1).elf)
test_setting = $(or $($1.$2),$($(call test_name,$1).$2))
test_command = $(or $($1.command),$(call test_setting,$1,wrapper) \
    $(call run,$(call test_board,$1),$(call test_image,$1)) $(call test_setting,$1,arguments))

# Compiling is most of the cost, so a plain `make test` keeps to two folders. It leaves out the tests
# that need a longer timeout than usual, and the scripts, unless they say `.quick := yes`.
QUICK_FOLDERS := host64 mps2-an385
long_timeouts := $(shell seq 121 3600)
is_long = $(filter $(long_timeouts),$(call test_setting,$1,timeout))
is_quick = $(filter yes,$(or $(call test_setting,$1,quick),$(and $(call test_image,$1), \
    $(filter $(QUICK_FOLDERS),$(call test_folder,$1)),$(if $(call is_long,$1),no,yes))))
wants_quick = $(and $(filter test,$@),$(if $(ONLY),,yes),$(filter file,$(origin BOARD)))

# ONLY keeps the tests whose names contain one of its words. BOARD, if given, keeps that board's.
is_chosen = $(and $(filter $@ $($@.pools),$(or $(call test_setting,$1,suite),test)), \
    $(if $(wants_quick),$(call is_quick,$1),all), \
    $(if $(ONLY),$(strip $(foreach word,$(ONLY),$(findstring $(word),$1))),all), \
    $(if $(filter file,$(origin BOARD)),all,$(findstring @$(BOARD)+,$1+)))
chosen = $(foreach t,$(sort $(TESTS)),$(if $(call is_chosen,$t),$t))

tab := $(empty)	$(empty)
test_line = $1$(foreach key,timeout status expect,$(tab)$(call test_setting,$1,$(key)))$(tab)$(strip \
    $(call test_command,$1))

$(SUITES): $$(foreach t,$$(chosen),$$(call test_image,$$t) $$(call test_setting,$$t,needs))
	@$(shell mkdir -p $(BUILD))$(file >$(BUILD)/$@.tsv)
	@$(foreach t,$(chosen),$(file >>$(BUILD)/$@.tsv,$(call test_line,$t)))
	@python3 tools/run_tests.py $(if $(V),--verbose) $(if $(JOBS),--jobs $(JOBS)) $(BUILD)/$@.tsv

$(call goal,list,list the tests and the suite of each)
list:
	@printf '%-60s %s\n' $(foreach t,$(sort $(TESTS)),$t $(or $(call test_setting,$t,suite),test))
