orders_small := microbit sifive_e
orders_cflags = -DARENA_BYTES=$(if $(filter $(board),$(orders_small)),6144,1048576)

# $(call orders_test,NAME,BOARDS[,CONFIGS])
orders_test = $(call program,orders_$1,tests/orders/$1.c tests/orders/support.c)$(eval \
    orders_$1.cflags = $$(orders_cflags))$(call test,orders_$1,$2,$3)

$(foreach name,weak pools linear,$(call orders_test,$(name),$(HOSTS) mps2-an385 virt))

$(call test,orders_pools,mps2-an385,wipe)
$(call test,orders_manual,host64,checked)
$(call orders_test,manual,host64 mps2-an385)
$(call orders_test,tasks,host32 mps2-an385 virt)
orders_tasks.uses += kernel

$(call orders_test,graphs,$(HOSTS) mps2-an385 $(orders_small))
orders_graphs.cflags += -DSEEDS=$(or $(ORDERS_SEEDS),$(if $(filter host,$(arch)),12,$(if $(filter $(board),$(orders_small)),40,6)))

# The benchmark is built as the yardstick is, so that the cycles are comparable.
orders_bench := $(BUILD)/bench-orders
orders_bench_sources := tests/orders/bench.c tests/bench/board.c \
    $(sort $(filter %.c,$(file <tests/bench/snug/flags)) gc/collect_extended.c gc/linear.c \
    gc/pin.c gc/visit.c gc/idle.c gc/watch.c gc/weak.c gc/final.c $(wildcard gc/pool*.c))
tests/orders/bench.c.lint := mps2-an385

$(orders_bench)/bench.elf: $(orders_bench_sources) $(wildcard gc/*.h gc/*/*.h arch/*/*.h)
	@mkdir -p $(@D)
	@arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -O2 -flto -flto-partition=one -g -DNDEBUG -ffunction-sections \
	    -Wl,--gc-sections,--no-warn-rwx-segments -nostartfiles -Ttests/bench/board.ld -Igc -Iarch \
	    $(SNUG_CFLAGS_gcc) $(orders_bench_sources) -o $@

$(orders_bench)/meter.so: tests/bench/meter.c
	@mkdir -p $(@D)
	@gcc -O2 -shared -fPIC $< -o $@

$(call goal,bench-orders,measure pools and linearising against sliding; fails on a missed target)
CI_GOALS += bench-orders
bench-orders: $(orders_bench)/bench.elf $(orders_bench)/meter.so
	@PYTHONPATH=tests/bench python3 tests/orders/bench.py $^ $(SEED) \
	    $(if $(filter bench-docs,$(MAKECMDGOALS)),--docs docs)
bench-docs: bench-orders
