latency_probe.sources := tests/latency/probe.c tests/latency/shapes.c

$(call program,latency_contracts,tests/latency/contracts.c)
latency_contracts.uses += kernel latency_probe check
$(call program,latency_pauses,tests/latency/pauses.c)
latency_pauses.uses += latency_probe check

$(call program,latency_sliced,tests/latency/sliced.c)
latency_sliced.uses += check

latency_plugin := $(BUILD)/stopwatch.so
latency_images := $(foreach name,contracts pauses,$(call image,latency_$(name),mps2-an385))

$(latency_plugin): tests/latency/stopwatch.c tests/bench/meter.c
	@mkdir -p $(@D)
	@gcc -O2 -shared -fPIC $< -o $@

$(call goal,latency,measure each real-time contract in modelled cycles)
latency: $(latency_plugin) $(latency_images)
	@python3 tests/latency/report.py docs/real-time.md $(foreach image,$(latency_images), \
	    $(call quote,$(call run,mps2-an385,$(image)) -plugin $(latency_plugin)))

$(BUILD)/timeline.so: tests/latency/timeline.c tests/latency/timeline.h tests/bench/meter.c
	@mkdir -p $(@D)
	@gcc -O2 -shared -fPIC $< -o $@

$(call goal,latency-slices,only the part of that about slices; PLOT=1 redraws docs/slices.svg)
latency: latency-slices
latency-slices: $(BUILD)/timeline.so $(call image,latency_sliced,mps2-an385)
	@PYTHONPATH=tests/bench python3 tests/latency/sliced.py $^ $(if $(PLOT),docs/slices.svg)

tests/latency/timeline.c.lint := host64

CI_GOALS += latency
