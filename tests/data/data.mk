# Declarations, tagged unions, strings, vectors and C++.

# $(call data_test,SOURCE,BOARDS[,CONFIGS])
data_name = data-$(subst .,-,$(1:.c=))
data_test = $(call program,$(data_name),tests/data/$1)$(eval $(data_name).uses += gc_test)$(call test,$(data_name),$2,$3)

$(call data_test,declarations.c,$(HOSTS) microbit mps2-an385)
$(call data_test,declarations.cpp,host64 mps2-an385)
$(call data_test,variants.c,$(HOSTS) microbit mps2-an385)
$(call data_test,vectors.c,$(HOSTS) microbit mps2-an385)
$(call data_test,manual.c,host64)
$(call data_test,classes.cpp,host64 mps2-an385)
data-classes-cpp.cflags = $(if $(filter host,$(arch)),,-fno-exceptions -fno-rtti)
data-classes-cpp.ldflags := -lstdc++
tests/data/classes.cpp.lint := host64
$(call test,data-variants,host64,checked)

$(call program,data-preempted,tests/data/preempted.c)
data-preempted.uses += kernel sweep
data-preempted.timeout := 300
$(call test,data-preempted,microbit mps2-an385 virt)
$(foreach b,microbit virt,$(eval data-preempted@$b.suite := test-sweep))

# The flags depend on settings that are read later, so they are expanded when a test is listed.
data_flags = '$(SNUG_CFLAGS_gcc)' '$(SNUG_CFLAGS_clang)'
$(foreach name,compile-time shared,$(call script,data-$(name),,$(BUILD)/plugins/clang.so))
data-compile-time.command = python3 tests/data/test_compile_time.py $(data_flags)
data-shared.command = python3 tests/data/test_shared.py $(data_flags)
PACKAGES += clang g++ lld libstdc++-arm-none-eabi-newlib

# The shadow's twin on malloc, in an area that is large enough.
$(call program,shadow_on_malloc,examples/shadow/main.c tests/data/json_on_malloc.c arch/libc/sbrk.c)
shadow_on_malloc.cflags := -DSNUG_LIBC_HEAP_BYTES=262144

# A tenth of the example's rounds. Both must print the same document.
$(foreach name,shadow shadow_on_malloc,$(call program,data-$(name),$($(name).sources))$(eval \
    data-$(name).cflags := $($(name).cflags) -DROUNDS=100000)$(eval \
    data-$(name).expect := 0 refused, checksum 5c95972b)$(call test,data-$(name),mps2-an385))

$(call program,data-bench,tests/data/bench.c)
$(call goal,bench-data,time strings$(comma) vectors and tagged unions)
bench-data: $(BUILD)/bench/tally.so $(call image,data-bench,mps2-an385)
	@python3 tests/data/bench.py $< $(call run,mps2-an385,$(lastword $^))
