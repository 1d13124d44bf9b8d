# The yardstick builds its own images. The other programs run on the project's boards, with their
# settings and their heap in RAM that the linker does not use.

$(call config,m0)
m0.cpu := $(cortex-m0)

bench_folder := $(BUILD)/bench
bench_ram = $(if $(filter riscv,$(arch)),0x81000000,0x21000000)
bench_flags := -iquote tests/bench -Wno-conversion -Wno-pedantic -Wno-shadow

# $(call bench_program,NAME,SOURCE,FLAGS)
bench_program = $(call program,bench_$1,$2 tests/bench/port.c)$(eval \
    bench_$1.cflags := $(bench_flags) $3)$(eval \
    bench_$1.ldflags = -Wl,--defsym=board_params=$$(bench_ram),--defsym=board_region=$$(bench_ram)+256)

$(foreach name,calls crowds,$(call bench_program,$(name),tests/bench/$(name).c) \
    $(eval bench_$(name).uses += kernel))
$(call bench_program,snug,$(bench_folder)/workloads.c,-Itests/bench/snug)
$(call bench_program,libc,$(bench_folder)/workloads.c,-Itests/bench/libc)
bench_libc.ldflags += -Wl,--defsym=sbrk=_sbrk

# The workloads' marks, for processors that have no `dbg`.
$(bench_folder)/workloads.c: tests/bench/workloads.c
	@mkdir -p $(@D)
	@sed -e '1i #include "marks.h"' -e 's/"dbg #\([0-9]\)"/MARK_TEXT(\1)/' $< >$@

$(bench_folder)/%.so: tests/bench/%.c tests/bench/meter.c
	@mkdir -p $(@D)
	@gcc -O2 -shared -fPIC $< -o $@

# Each is PROGRAM@BOARD+CONFIG.
bench_runs := crowds@mps2-an385 $(addprefix calls@,mps2-an385 mps2-an385+m0 virt) \
    $(foreach name,snug libc,$(name)@mps2-an385+m0+newlib $(name)@virt)
bench_image = $(BUILD)/$(call test_folder,$1)/bench_$(call test_name,$1).elf
bench_needs = $(bench_folder)/tally.so $(foreach name,$(bench_runs),$(call bench_image,$(name)))
bench_wide = tests/bench/wide.py $(bench_folder) $(foreach name,$(bench_runs), \
    $(call quote,$(name) $(call run,$(call test_board,$(name)),$(call bench_image,$(name)))))

$(call goal,yardstick,measure the heap on six workloads beside its peers; fails on a missed floor)
CI_GOALS += yardstick
yardstick:
	@python3 tests/bench/compare.py

$(call goal,bench,the yardstick$(comma) and every call; fails too if a cost outgrows its work)
bench: $$(bench_needs)
	@python3 $(bench_wide) $(if $(ONLY),--only $(call quote,$(ONLY)))

$(call goal,bench-growth,only the part of that which can fail)
CI_GOALS += bench-growth
bench-growth: $(bench_folder)/tally.so $$(call bench_image,calls@mps2-an385) \
    $$(call bench_image,crowds@mps2-an385)
	@python3 $(bench_wide) --growth

# Debian's own Python is the one that has its matplotlib.
$(call goal,bench-docs,run the benchmarks$(comma) and rewrite their tables and plot under docs/)
bench-docs.packages := python3-matplotlib
bench-docs: $$(bench_needs)
	@/usr/bin/python3 $(bench_wide) --docs docs

$(call goal,profile,show where WORKLOAD or CALL spends its cycles$(comma) by function or in FUNCTION)
WORKLOAD ?= messages
profile: $(if $(CALL),$(call image,bench_calls,mps2-an385))
	@python3 tests/bench/hot_spots.py --function $(call quote,$(FUNCTION)) \
	    $(if $(CALL),--image $< $(call quote,$(CALL)),$(call quote,$(WORKLOAD)))

$(foreach name,meter profile tally,$(eval tests/bench/$(name).c.lint := host64))
$(foreach name,board workloads,$(eval tests/bench/$(name).c.lint := mps2-an385) \
    $(eval tests/bench/$(name).c.lint_flags := $(bench_flags) -Itests/bench/snug))
