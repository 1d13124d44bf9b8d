timing_support.sources := tests/timing/support.c

$(foreach name,idle hooks,$(call program,timing-$(name),tests/timing/$(name).c) \
    $(eval timing-$(name).uses += timing_support check)$(call test,timing-$(name),$(HOSTS) mps2-an385))
$(call test,timing-idle,host64,checked)
