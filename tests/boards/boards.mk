$(call program,startup,tests/boards/startup.c)
$(call test,startup,$(HOSTS) $(EMULATED))
$(call test,startup,mps2-an385,newlib picolibc lto clang clang+lto)
