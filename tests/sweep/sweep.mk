# Preemption at every instruction; see sweep.h. tests/compilers runs these under other compilers.

sweep.sources = tests/sweep/sweep.c tests/sweep/nodes.c tests/sweep/probe_$(arch).c

$(call suite,test-sweep,run the longest preemption sweeps on the remaining processors (slow))

SWEPT := microbit mps2-an385 mps2-an386 virt

# $(call sweep_test,NAME,SOURCES,BOARDS)
sweep_test = $(call program,sweep_$1,$(2:%=tests/sweep/%.c))$(eval sweep_$1.uses += kernel sweep)$(eval \
    sweep_$1.timeout := 900)$(call test,sweep_$1,$3)

$(foreach name,allocation user_code collector features,$(call sweep_test,$(name),$(name),$(SWEPT)))
sweep_features.cflags := -DCOLLECTIONS=0
$(call sweep_test,feature_collections,features,$(SWEPT))
sweep_feature_collections.cflags := -DCOLLECTIONS=1
$(foreach b,microbit mps2-an386 virt,$(eval sweep_feature_collections@$b.suite := test-sweep))

sweep_features@virt.suite := test-sweep

# With instructions shorter than a count of the timer, the sweep must notice that it skips some.
$(call sweep_test,fail_too_fast,allocation,mps2-an385)
sweep_fail_too_fast.arguments := -icount shift=5,sleep=off
$(call must_fail,sweep_fail_too_fast,probe_sled)

# The C library's own byte loops are safe with snug_visit_preempted, and not without it.
$(call sweep_test,library_copies,user_code,microbit)
sweep_library_copies.without := arch/whole_words.c
$(call sweep_test,fail_undefended,user_code no_visit,microbit)
sweep_fail_undefended.without := arch/whole_words.c gc/preempted.c
$(call must_fail,sweep_fail_undefended,memmove_up)

# Snug's own copies need no such help; only the last scenario, a byte loop, does.
$(call sweep_test,fail_byte_loop,user_code no_visit,microbit)
sweep_fail_byte_loop.without := gc/preempted.c
$(call must_fail,sweep_fail_byte_loop,byte_loop)
