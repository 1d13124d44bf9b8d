$(call program,board-startup,tests/boards/startup.c)
$(call test,board-startup,$(HOSTS) $(EMULATED))
$(call test,board-startup,mps2-an385,newlib picolibc lto clang clang+lto)

$(call program,board-timers,tests/boards/timers.c)
$(call test,board-timers,$(EMULATED))
board-timers.timeout := 30
