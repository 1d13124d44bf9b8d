# Collecting in slices. One board for each kind of barrier.

SLICED := mps2-an385 mps2-an505 virt
slices_support.sources := tests/slices/support.c

# $(call slices_test,NAME,SOURCES,BOARDS[,CONFIGS])
slices_test = $(call program,slices-$1,$(2:%=tests/slices/%.c))$(eval \
    slices-$1.uses += slices_support)$(call test,slices-$1,$3,$4)

$(call slices_test,model,model graph,$(SLICED))
$(call slices_test,barrier,barrier,$(SLICED))
$(call test,slices-barrier,virt,lto)
$(call test,slices-barrier,mps2-an385,clang+lto)
$(call slices_test,promises,promises,$(SLICED))
$(call slices_test,awkward,awkward,$(SLICED))

$(call program,slices-unsupported,tests/slices/unsupported.c)
$(call test,slices-unsupported,host64 microbit)
$(call test,slices-unsupported,host64 mps2-an385,checked)

$(call slices_test,kernel,on_kernel soak graph,$(SLICED) mps2-an500)
slices-kernel.uses += kernel

$(call slices_test,freertos,on_freertos soak graph,mps2-an385)
slices-freertos.sources += $(rtos_freertos)
slices-freertos.cflags := $(rtos_freertos_flags) -Itests/rtos -DWITH_REGIONS
slices-freertos.without += arch/cortex-m/systick.c

# A fault that is not the barrier's reaches the board's handler, or the kernel's.
$(call slices_test,bare-fault,real_fault,$(SLICED))
slices-bare-fault.cflags := -DIN_A_TASK=0
slices-bare-fault.expect := ^resumed 1\s+fault: exception 0x00000003 at
$(call slices_test,task-fault,real_fault,$(SLICED))
slices-task-fault.uses += kernel
slices-task-fault.cflags := -DIN_A_TASK=1
slices-task-fault.expect := ^resumed 1\s+fault: stack overflow, in task "culprit"
$(foreach name,bare task,$(eval slices-$(name)-fault.status := 71))

# $(call slices_sweep,NAME,SAMPLING,BOARDS)
slices_sweep = $(call program,slices-$1,tests/slices/preempted.c)$(eval slices-$1.uses += kernel sweep)$(eval \
    slices-$1.cflags := -DSAMPLING=$2)$(eval slices-$1.timeout := 900)$(call test,slices-$1,$3)
$(call slices_sweep,preempted,199,mps2-an385 virt)
$(call slices_sweep,preempted-fully,1,mps2-an385 virt)
slices-preempted-fully.suite := test-sweep

# $(call slices_control,NAME,SOURCES,CASE): with the barrier never raised, CASE must fail.
slices_control = $(call slices_test,fail-$1,$2 no_barrier,mps2-an385)$(eval \
    slices-fail-$1.ldflags := -Wl,--wrap=snug_barrier_raise)$(eval \
    slices-fail-$1.cflags := -DCASE=$3)$(call must_fail,slices-fail-$1,$3)
$(call slices_control,model,model graph,random_programs_agree_with_the_model)
$(call slices_control,x-y-x,barrier,a_slot_that_goes_x_y_x_keeps_x)
$(call slices_control,slide,barrier,a_pointer_stored_during_a_slide_is_rewritten)

# Each heap_port.c includes these, and the linter reads them there.
$(foreach file,$(wildcard arch/*/barrier*.c),$(eval $(file).lint := none))
