$(call program,fixed_blocks,tests/fixed/blocks.c)
$(call test,fixed_blocks,$(HOSTS) mps2-an385 virt)

$(call program,fixed_random,tests/fixed/random.c)
fixed_random.cflags = $(if $(filter microbit,$(board)),-DHEAP_BYTES=6144) \
    -DSTEPS=$(if $(filter host,$(arch)),$(if $(configs),2000,10000),$(if $(configs),300,2000))
$(call test,fixed_random,$(HOSTS) microbit mps2-an385 virt)

$(call test,fixed_random,host32 mps2-an385,checked)

$(call program,fixed_tasks,tests/fixed/tasks.c)
fixed_tasks.uses += kernel
$(call test,fixed_tasks,mps2-an385 virt)

$(call goal,bench-malloc,measure malloc beside its peers; fails if it gets slower or larger)
CI_GOALS += bench-malloc
bench-malloc.packages = $(cortex-m.packages) python3
bench-malloc:
	@python3 tests/bench/malloc/measure.py $(snug_every_gcc)

$(foreach name,worst flash,$(eval tests/bench/malloc/$(name).c.lint := mps2-an385) \
    $(eval tests/bench/malloc/$(name).c.lint_flags := -iquote tests/bench))
