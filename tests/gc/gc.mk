gc_test.sources := tests/gc/support.c

# $(call gc_test,SOURCE,BOARDS[,CONFIGS]). Each run scales itself to the board's RAM.
gc_name = gc-$(subst .,-,$(1:.c=))
gc_test = $(call program,$(gc_name),tests/gc/$1)$(eval $(gc_name).uses += gc_test)$(call test,$(gc_name),$2,$3)

# One board for each processor and for each extreme of RAM.
gc_boards := $(HOSTS) microbit mps2-an385 sifive_e

$(foreach name,places stack capacity,$(call gc_test,$(name).c,$(HOSTS) $(EMULATED)))
$(foreach name,pointers marking sliding minor pins resizing discarding exhaustion statistics \
    starting refusals mixing,$(call gc_test,$(name).c,$(gc_boards)))
$(foreach name,races feature_races,$(call gc_test,$(name).c,$(HOSTS))$(eval \
    gc-$(name).sources += tests/gc/race.c))
$(foreach name,reports giving_way between_slices feature_misuse,$(call gc_test,$(name).c,host64))
$(call gc_test,scheduler.c,host64 mps2-an385)
$(call gc_test,stopping_checked.c,host64,checked)
gc-stopping_checked.expect := (?s)allocation in an interrupt.*call from an interrupt.*snug: a pointer in pointer-free
$(call gc_test,stopping.c,$(HOSTS))
gc-stopping.expect := ^snug: damaged heap at 0x
$(foreach host,$(HOSTS),$(eval gc-stack@$(host).expect := ^snug: unknown stack.*snug_set_scheduler))
gc-places.ldflags = $(if $(filter host,$(arch)),-Wl$(comma)--wrap=snug_port_libc_heap)
$(call test,gc-places,mps2-an385,newlib picolibc)
$(call test,gc-marking,host32,depth1)
$(call test,gc-marking,host64,depth2)
$(call test,gc-discarding,microbit mps2-an385,O0)

# $(call gc_variant,NAME,SOURCE,FLAGS,BOARDS): one of several programs from the same source.
gc_variant = $(call program,gc-$1,tests/gc/$2)$(eval gc-$1.uses += gc_test)$(eval \
    gc-$1.cflags := $3)$(call test,gc-$1,$4)

$(call gc_variant,bad-root,unusable_program.c,,host32)
$(call gc_variant,too-many-types,unusable_program.c,-DTOO_MANY_TYPES,host32)
$(call gc_variant,blank-type,unusable_program.c,-DBLANK_TYPE,host64)
$(call gc_variant,blank-root,unusable_program.c,-DBLANK_ROOT,host64)
$(call gc_variant,early-alloc,before_main.c,'-DFIRST_CALL=snug_alloc(64)',host64 mps2-an385)
$(call gc_variant,early-new,before_main.c,'-DFIRST_CALL=snug_new(node)',host64)
$(call gc_variant,early-try,before_main.c,'-DFIRST_CALL=snug_try_new(node)',host64)
