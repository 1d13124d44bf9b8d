model_driver.sources := $(filter-out %/seeded.c %/fuzz.c,$(wildcard tests/model/*.c))

$(call config,depth1)
depth1.cflags := -DSNUG_MARK_STACK_DEPTH=1
$(call config,depth2)
depth2.cflags := -DSNUG_MARK_STACK_DEPTH=2

$(call program,model,tests/model/seeded.c)
model.uses += model_driver
model.cflags = -DSEEDS=$(if $(filter host,$(arch)),$(if $(filter checked counted unoptimised wipe,$(configs)),60,120),45)
$(call test,model,$(HOSTS) microbit mps2-an385 sifive_e virt)
$(call test,model,host32,depth1 checked)
$(call test,model,host64,depth2 wipe)
$(call test,model,mps2-an385,O2)

$(call config,fuzzer)
fuzzer.compiler := clang
fuzzer.sanitize := fuzzer,address,undefined

$(call program,model-fuzz,tests/model/fuzz.c)
model-fuzz.uses += model_driver

FUZZ_SECONDS ?= 1200
FUZZ_FOLDER = $(BUILD)/fuzz

# A failing input is saved in FUZZ_FOLDER. Give its path to the image to replay it.
$(call goal,fuzz,run the model under libFuzzer for FUZZ_SECONDS (1200))
fuzz.packages := clang libclang-rt-dev gcc-multilib g++-multilib
fuzz: $(call image,model-fuzz,host32,depth2+fuzzer)
	@mkdir -p $(FUZZ_FOLDER)/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -len_control=10 -timeout=60 \
	    -print_final_stats=1 -artifact_prefix=$(FUZZ_FOLDER)/ $(FUZZ_FOLDER)/corpus
