# Whether the tests bite: coverage of gc/, and planted faults.

# The heap has no optimiser and nothing inlined, so that each branch of its source exists once. The
# tests are built as usual.
$(call config,unoptimised)
unoptimised.sanitize := none
unoptimised.cflags = $(if $(filter gc/%,$(source)),-O0 -Dalways_inline=unused)

# The checked build talks to AddressSanitizer's library if that is linked.
$(call config,counted)
counted.sanitize := none
counted.cflags = $(unoptimised.cflags) $(if $(filter gc/%,$(source)),--coverage)
counted.ldflags = --coverage $(if $(filter checked stress,$(configs)),-fsanitize=address)

# The same for an emulated Cortex-M, which has what the PC lacks: an MPU, and Snug as its malloc.
$(call config,tallied)
tallied.cflags = $(unoptimised.cflags) \
    $(if $(filter gc/%,$(source)),--coverage -fprofile-info-section=gcov_info)
tallied.sources = tests/write_counts.c
tallied.ldflags = --coverage -Wl,--wrap=snug_semihost

# Each host test runs once more, counted, with whichever options of the heap it had. It runs at 64
# bits, since at 32 the checksums that counting adds to static data would pin objects by chance.
heap_options := checked stress wipe depth1
run_words = $(subst +, ,$(subst @, ,$1))
run_program = $(firstword $(call run_words,$1))
counted_run = $(call run_program,$1)@host64$(subst $(space),,$(addprefix +, \
    $(filter $(heap_options),$(call run_words,$1)) counted))

# Left out are scripts and other suites; programs that end in a crash, and so write no counts;
# those with tasks, whose preemption tears the counts and differs from run to run; and these few,
# which take long and reach nothing of their own.
uncounted := compilers_% soak_% damage@% data-declarations-cpp@% gc-capacity@% model@%+depth1
is_uncounted = $(strip $($1.command) $(foreach name,$1 $(call run_program,$1), \
    $($(name).suite) $($(name).status) $(filter kernel,$($(name).uses))))
counted_runs := $(sort $(foreach t,$(filter-out $(uncounted),$(TESTS)), \
    $(if $(filter $(HOSTS),$(call run_words,$t)),$(if $(call is_uncounted,$t),,$(call counted_run,$t)))))

TESTS += $(counted_runs)
$(foreach t,$(counted_runs),$(eval $t.suite := test-counted))
$(call suite,test-counted,run the host tests built for coverage)

# These overwrite each other's counts, so each has its counts read before the next runs.
tallied_runs := $(addprefix slices-,model barrier promises awkward) libc_malloc libc_early
tallied_image = $(call image,$1,mps2-an385,tallied)
read_counts = gcovr --root . --filter gc/ --exclude-lines-by-pattern '.*__builtin_unreachable.*' \
    --delete --json $(BUILD)/coverage/$1.json $2

$(call goal,coverage,fail unless the tests reach 99.7% of the lines of gc/ and 94% of its branches)
coverage.packages := gcovr
CI_GOALS += coverage
coverage: $(foreach name,$(tallied_runs),$(call tallied_image,$(name)))
	@rm -rf $(BUILD)/coverage && mkdir $(BUILD)/coverage && find $(BUILD) -name '*.gcda' -delete
	@$(foreach name,$(tallied_runs),timeout 300 $(call run,mps2-an385,$(call tallied_image,$(name))) </dev/null && \
	    $(call read_counts,$(name),$(BUILD)/mps2-an385+tallied) &&) true
	@$(MAKE) test-counted
	@$(call read_counts,host,$(BUILD)/host64*+counted)
	@gcovr --root . --add-tracefile '$(BUILD)/coverage/*.json' --fail-under-line 99.7 \
	    --fail-under-branch 94 --print-summary --txt - --html-details $(BUILD)/coverage/index.html

tests/write_counts.c.lint := mps2-an385

FAULTS ?= 40
SEED ?= 1
$(call goal,plant-faults,plant FAULTS (40) random faults in a copy of gc/; list those that survive)
plant-faults:
	@tools/plant_faults.py --count $(FAULTS) --seed $(SEED) model \
	    $(filter gc-% fixed_% orders_%,$(patsubst %@host64+counted,%,$(filter %+counted,$(filter-out \
	    $(foreach option,$(heap_options),%+$(option)+counted),$(counted_runs)))))
