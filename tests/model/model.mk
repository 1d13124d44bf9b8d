model_driver.sources := $(filter-out %/seeded.c %/fuzz.c,$(wildcard tests/model/*.c))

$(call config,depth1)
depth1.cflags := -DSNUG_MARK_STACK_DEPTH=1
$(call config,depth2)
depth2.cflags := -DSNUG_MARK_STACK_DEPTH=2

$(call program,model,tests/model/seeded.c)
model.uses += model_driver
$(call test,model,$(HOSTS) $(EMULATED))
$(call test,model,host32,depth1)
$(call test,model,host64,depth2)
$(call test,model,host64,checked)
