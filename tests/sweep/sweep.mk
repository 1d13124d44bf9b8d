# Preemption at every instruction; see sweep.h. tests/compilers runs these under other compilers.

sweep.sources = tests/sweep/sweep.c tests/sweep/nodes.c tests/sweep/probe_$(arch).c

$(call suite,test-sweep,run every preemption sweep in full$(comma) on every processor (slow))

SWEPT := microbit mps2-an385 mps2-an386 virt

# $(call sweep_test,NAME,SOURCES,BOARDS)
sweep_test = $(call program,sweep_$1,$(2:%=tests/sweep/%.c))$(eval sweep_$1.uses += kernel sweep)$(eval \
    sweep_$1.timeout := 900)$(call test,sweep_$1,$3)

$(foreach name,allocation user_code features,$(call sweep_test,$(name),$(name),$(SWEPT)))
sweep_features.cflags := -DCOLLECTIONS=0
$(foreach t,allocation@mps2-an386 allocation@microbit features@mps2-an386 features@microbit features@virt, \
    $(eval sweep_$t.suite := test-sweep))

$(call sweep_test,checked,checked,)
$(call test,sweep_checked,mps2-an385,checked)

# $(call long_sweep,NAME,SOURCE,BOARDS TO SAMPLE,FLAGS,SAMPLING). Only test-sweep tries every instruction.
long_sweep = $(call sweep_test,$1,$2,$(SWEPT))$(eval sweep_$1.cflags := $4)$(eval \
    sweep_$1.suite := test-sweep)$(call sweep_test,$1_sampled,$2,$3)$(eval \
    sweep_$1_sampled.cflags := $4 -DSAMPLING=$5)

$(call long_sweep,collector,collector,microbit mps2-an385 virt,,23)
$(call long_sweep,feature_collections,features,mps2-an385,-DCOLLECTIONS=1,97)

# With instructions shorter than a count of the timer, the sweep must notice that it skips some.
$(call sweep_test,fail_too_fast,allocation,mps2-an385)
sweep_fail_too_fast.arguments := -icount shift=5,sleep=off
$(call must_fail,sweep_fail_too_fast,probe_sled)

# The C library's own byte loops are safe with snug_visit_preempted, and not without it.
$(call sweep_test,library_copies,user_code,microbit)
sweep_library_copies.without := arch/whole_words.c
$(call sweep_test,fail_undefended,user_code no_visit,microbit)
sweep_fail_undefended.without := arch/whole_words.c
sweep_fail_undefended.ldflags := -Wl,--wrap=snug_set_scheduler
$(call must_fail,sweep_fail_undefended,memmove_up)

# Snug's own copies need no such help; only the last scenario, a byte loop, does.
$(call sweep_test,fail_byte_loop,user_code no_visit,microbit)
sweep_fail_byte_loop.ldflags := -Wl,--wrap=snug_set_scheduler
$(call must_fail,sweep_fail_byte_loop,byte_loop)
