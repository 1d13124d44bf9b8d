$(call program,verify,tests/checked/verify.c)
$(call test,verify,$(HOSTS) mps2-an385)
