$(call program,gateway,$(wildcard examples/gateway/*.c))
gateway.uses += kernel

$(call test,gateway,host64 $(EMULATED))
gateway.timeout := 20
gateway.expect := ^Done: \d\d times the heap allocated, all data intact, 0 messages dropped
