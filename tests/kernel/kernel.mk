kernel_test.sources := tests/kernel/tasks.c

# $(call kernel_test,NAME,SOURCE,BOARDS[,CONFIGS])
kernel_test = $(call program,kernel_$1,tests/kernel/$2.c)$(eval \
    kernel_$1.uses += kernel kernel_test)$(eval kernel_$1.timeout := 20)$(call test,kernel_$1,$3,$4)

$(foreach name,scheduling sharing roots holding idle, \
    $(call kernel_test,$(name),$(name),$(HOSTS) $(EMULATED)))

$(call kernel_test,crowd,crowd,host64 mps2-an385)

$(call program,kernel_locals,tests/kernel/locals.cpp)
kernel_locals.uses += kernel kernel_test
kernel_locals.cflags := -fno-exceptions
$(call test,kernel_locals,host64 mps2-an385)
tests/kernel/locals.cpp.lint := host64

$(foreach name,static_coroutine other_ram coroutine_of_a_task listed_coroutine, \
    $(call kernel_test,$(name),strangers,mps2-an385)$(eval kernel_$(name).cflags := -DSTRANGER=$(name)))

$(call program,kernel_stack_use,tests/kernel/stack_use.c)
kernel_stack_use.uses += kernel
$(call test,kernel_stack_use,microbit mps2-an386 virt)
$(call test,kernel_stack_use,mps2-an385,default O0 O2 checked)

# The address is that of Cortex-M's CPUID register, which is never 0.
$(call program,kernel_second_core,tests/kernel/second_core.c)
kernel_second_core.cflags := -DSNUG_RISCV_HART=1 -DSNUG_CORE_NUMBER_ADDRESS=0xE000ED00U
$(call test,kernel_second_core,mps2-an385 virt)

kernel_fp_boards := $(foreach name,$(EMULATED),$(if $(findstring abi=hard,$($(name).cpu)),$(name)))
$(call kernel_test,floating,floating,$(kernel_fp_boards))

# $(call kernel_fault,FUNCTION,BOARDS,REPORT): the report must also name the guilty task.
kernel_fault = $(call kernel_test,$1,faults,$2)$(eval kernel_$1.cflags := -DFAULT=$1)$(eval \
    kernel_$1.status := 71)$(eval kernel_$1.expect := ^fault: $3, in .*task "second")

$(call kernel_fault,overflow_masked,$(filter-out microbit,$(EMULATED)),stack overflow)
$(call kernel_fault,overflow_yielding,host64 $(EMULATED),stack overflow)
$(call kernel_fault,bad_instruction,$(EMULATED),(hard fault|bad instruction or operand))
$(call kernel_fault,wait_in_interrupt,host64,a wait in an interrupt)
$(call kernel_fault,wait_masked,host64,a wait with interrupts masked)
$(call kernel_fault,wait_under_heap_lock,host64,a wait while holding the heap lock)
$(call kernel_fault,unlock_unowned,host64,an unlock by other than the owner)
$(call kernel_fault,end_holding,host64,a task ended while holding a lock)
$(call kernel_fault,declare_static,host64,SNUG_LOCALS of a variable that is not on .*)

# The checked build catches a false declaration; on the host, AddressSanitizer is the first to.
$(call kernel_test,declare_falsely,faults,host64 mps2-an385,checked)
kernel_declare_falsely.cflags := -DFAULT=declare_falsely
kernel_declare_falsely.status := 70
kernel_declare_falsely.expect := write to reclaimed memory .*in task "second"
kernel_declare_falsely@host64+checked.status := 1
kernel_declare_falsely@host64+checked.expect := use-after-poison[\s\S]* in declare_falsely
$(call test,kernel_holding,host64,checked)

$(call script,kernel_declare_integer,gcc -fsyntax-only -Igc -Iarch -Ikernel -Itests \
    -DFAULT=wait_masked -DDECLARE_AN_INTEGER tests/kernel/faults.c)
kernel_declare_integer.status := 1
kernel_declare_integer.expect := a local must be a pointer: number
