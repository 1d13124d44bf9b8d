# The FreeRTOS adapter, on a stand-in for the kernel.
$(call program,freertos,tests/freertos/adapter.c tests/freertos/stand_in.c kernel/freertos/snug_freertos.c)
freertos.cflags := -Itests/freertos
$(call test,freertos,mps2-an385,default checked)
