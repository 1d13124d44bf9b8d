$(call program,banks,tests/banks/banks.c)
$(call test,banks,$(HOSTS) mps2-an385)
$(call test,banks,host64,checked)
banks.uses += timing_support check
