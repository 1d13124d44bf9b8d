orders_small := microbit sifive_e
orders_cflags = -DARENA_BYTES=$(if $(filter $(board),$(orders_small)),6144,1048576)

# $(call orders_test,NAME,BOARDS[,CONFIGS])
orders_test = $(call program,orders_$1,tests/orders/$1.c tests/orders/support.c)$(eval \
    orders_$1.cflags = $$(orders_cflags))$(call test,orders_$1,$2,$3)

$(foreach name,weak pools linear,$(call orders_test,$(name),$(HOSTS) mps2-an385 virt))

$(call test,orders_pools,host64,wipe)
$(call test,orders_manual,host64,checked)
$(call orders_test,manual,host64 mps2-an385)
$(call orders_test,tasks,host32 mps2-an385 virt)
orders_tasks.uses += kernel

$(call orders_test,graphs,$(HOSTS) mps2-an385 $(orders_small))
orders_graphs.cflags += -DSEEDS=$(or $(ORDERS_SEEDS),$(if $(filter host,$(arch)),6,$(if $(filter $(board),$(orders_small)),30,2)))

# The benchmark is built as firmware ships. Its settings and its heap lie in RAM that the linker does
# not use.
$(call program,orders_bench,tests/orders/bench.c tests/bench/port.c)
orders_bench.ldflags := -Wl,--defsym=board_params=0x21000000,--defsym=board_region=0x21000100
tests/orders/bench.c.lint := mps2-an385
orders_meter := $(BUILD)/bench-orders/meter.so

$(orders_meter): tests/bench/meter.c
	@mkdir -p $(@D)
	@gcc -O2 -shared -fPIC $< -o $@

$(call goal,bench-orders,measure pools and linearising against sliding; fails on a missed target)
CI_GOALS += bench-orders
bench-orders: $(call image,orders_bench,mps2-an385) $(orders_meter)
	@PYTHONPATH=tests/bench python3 tests/orders/bench.py $^ $(SEED) \
	    $(if $(filter bench-docs,$(MAKECMDGOALS)),--docs docs)
bench-docs: bench-orders
