# Coverage of gc/ by the host tests. Each runs once more, built for counting: at 32 bits if it has
# such a run, and with whichever options of the heap it had.

# Nothing is inlined, so each branch of the source counts once; but the code is that which an
# optimised build selects.
$(call config,counted)
counted.opt := -O0
counted.sanitize := none
counted.cflags := --coverage -D__OPTIMIZE__ -Dalways_inline=unused

heap_options := checked stress wipe
run_words = $(subst +, ,$(subst @, ,$1))
host_runs := $(foreach t,$(sort $(TESTS)),$(if $($t.command)$($t.suite)$($(firstword \
    $(call run_words,$t)).suite),,$(if $(filter $(HOSTS),$(call run_words,$t)),$t)))
counted_run = $(firstword $(call run_words,$1))@$2$(subst $(space),,$(addprefix +, \
    $(filter $(heap_options),$(call run_words,$1)) counted))
counted_board = $(if $(filter $(firstword $(call run_words,$1))@host32%,$(host_runs)),host32,host64)
counted_runs := $(sort $(foreach t,$(host_runs),$(call counted_run,$t,$(call counted_board,$t))))

TESTS += $(counted_runs)
$(foreach t,$(counted_runs),$(eval $t.suite := test-counted))
$(call suite,test-counted,run the host tests built for coverage)

$(call goal,coverage,fail unless the host tests reach every line of gc/ and 95% of its branches)
coverage.packages := gcovr
coverage:
	@mkdir -p $(BUILD)/coverage && find $(BUILD) -name '*.gcda' -delete
	@$(MAKE) test-counted
	@gcovr --root . --filter gc/ --print-summary --fail-under-line 100 --fail-under-branch 95 \
	    --txt - --html-details $(BUILD)/coverage/index.html $(BUILD)/*+counted
