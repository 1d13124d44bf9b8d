gc_test.sources := tests/gc/support.c

# $(call gc_test,SOURCE,BOARDS[,CONFIGS]). Each run scales itself to the board's RAM.
gc_name = gc-$(subst .,-,$(1:.c=))
gc_test = $(call program,$(gc_name),tests/gc/$1)$(eval $(gc_name).uses += gc_test)$(call test,$(gc_name),$2,$3)

# One board for each processor and for each extreme of RAM.
gc_boards := $(HOSTS) microbit mps2-an385 sifive_e

$(call gc_test,pointers.c,$(HOSTS) $(EMULATED))
$(call gc_test,capacity.c,$(HOSTS) $(EMULATED))
$(call gc_test,refusals.c,$(gc_boards))
$(call gc_test,services.c,$(gc_boards))
$(call gc_test,marking.c,$(gc_boards))
$(call gc_test,declarations.c,$(gc_boards))
$(call gc_test,declarations.cpp,host64 mps2-an385)
$(call gc_test,quick.c,$(HOSTS) microbit mps2-an385 sifive_e)
$(call gc_test,races.c,$(HOSTS))
$(call gc_test,reports.c,host64)
$(call gc_test,stopping_checked.c,host64,checked)
gc-stopping_checked.expect := (?s)allocation in an interrupt.*call from an interrupt.*snug: a pointer in pointer-free
$(call gc_test,stopping.c,$(HOSTS))
gc-stopping.expect := ^snug: damaged heap at 0x
gc-pointers.ldflags = $(if $(filter host,$(arch)),-Wl$(comma)--wrap=snug_port_libc_heap)
$(call test,gc-marking,host32,depth1)
$(call test,gc-marking,host64,depth2)
$(call test,gc-pointers,mps2-an385,newlib picolibc)

$(foreach name,gc-bad-root gc-too-many-types,$(call program,$(name),tests/gc/unusable_program.c) \
    $(eval $(name).uses += gc_test)$(call test,$(name),host32))
gc-too-many-types.cflags := -DTOO_MANY_TYPES

$(call script,gc-compile-time,python3 tests/gc/test_compile_time.py)
PACKAGES += clang g++
