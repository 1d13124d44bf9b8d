$(call program,gateway,$(wildcard examples/gateway/*.c))
gateway.uses += kernel
$(call test,gateway,host64 $(EMULATED))
gateway.timeout := 20
gateway.expect := in idle time[\s\S]*its buffer[\s\S]*^Done: \d\d times .* intact, 0 messages

# With half of the processor's time taken, the rest must still be enough for all collections.
$(call program,gateway_busy,$(gateway.sources))
gateway_busy.uses += kernel
gateway_busy.cflags := -DGATEWAY_BUSY_PERCENT=50U -DGATEWAY_TURNOVER=5U
$(call test,gateway_busy,mps2-an385)
gateway_busy.expect := ^All collections ran in idle time
