$(call program,banks,tests/banks/banks.c)
$(call test,banks,$(HOSTS) mps2-an385)
banks.uses += timing_support check
