$(call goal,bench,measure the heap on the yardstick beside its peers; fails on a missed floor)
$(call goal,profile,show where WORKLOAD spends its cycles$(comma) by function or in FUNCTION)
CI_GOALS += bench
WORKLOAD ?= messages

bench:
	@python3 tests/bench/compare.py

profile:
	@python3 tests/bench/hot_spots.py $(call quote,$(WORKLOAD)) $(call quote,$(FUNCTION))

bench_lint := -Itests/bench -Itests/bench/snug -Wno-conversion -Wno-pedantic
tests/bench/meter.c.lint := host64
tests/bench/profile.c.lint := host64
$(foreach file,board.c calls.c workloads.c,$(eval tests/bench/$(file).lint := mps2-an385) \
    $(eval tests/bench/$(file).lint_flags := $(bench_lint)))

$(call goal,bench-wide,the same on other seeds$(comma) heap sizes and scales$(comma) and at -Os)
bench-wide:
	@python3 tests/bench/compare.py --wide

$(call goal,bench-calls,time the other calls and workloads$(comma) from 4 KiB to 8 MiB and 25% to 95% live)
bench-calls:
	@python3 tests/bench/calls.py
