# The adapters for other kernels, on stand-ins for those.
rtos_freertos := tests/rtos/switcher.c $(wildcard tests/rtos/freertos/*.c) kernel/freertos/snug_freertos.c
rtos_freertos_flags := -Itests/rtos/freertos -Ikernel/freertos

$(call program,freertos,tests/rtos/contract.c tests/rtos/on_freertos.c $(rtos_freertos))
freertos.cflags := $(rtos_freertos_flags)
$(call test,freertos,mps2-an385,default checked)

$(call program,freertos_heap,tests/rtos/freertos_heap.c $(rtos_freertos))
freertos_heap.cflags := $(rtos_freertos_flags) -DWITHOUT_HOOK
$(call test,freertos_heap,mps2-an385,default checked)

$(call program,freertos_regions,$(freertos_heap.sources))
freertos_regions.cflags := $(rtos_freertos_flags) -DWITH_REGIONS
$(call test,freertos_regions,mps2-an385)

$(call program,threadx,tests/rtos/contract.c tests/rtos/on_threadx.c tests/rtos/switcher.c \
    tests/rtos/threadx/stand_in.c kernel/threadx/snug_threadx.c)
threadx.cflags := -Itests/rtos/threadx -Ikernel/threadx
$(call test,threadx,mps2-an385)

$(call program,zephyr,tests/rtos/contract.c tests/rtos/on_zephyr.c tests/rtos/switcher.c \
    tests/rtos/zephyr/stand_in.c $(wildcard kernel/zephyr/*.c))
zephyr.cflags := -Itests/rtos -Ikernel/zephyr
zephyr.without += arch/linker_symbols.c
zephyr.ldflags := $(foreach name,k_calloc k_free malloc realloc free,-Wl,--wrap=$(name)) \
    -Wl,--defsym=_image_ram_start=__data_start__,--defsym=_image_ram_end=__bss_end__ \
    -Wl,--defsym=__kernel_ram_end=__snug_heap_end,--defsym=z_interrupt_stacks=__StackLimit
$(call test,zephyr,mps2-an385)

$(foreach name,freertos freertos_heap freertos_regions threadx zephyr, \
    $(eval $(name).without += arch/cortex-m/systick.c))

define rtos_reports
$(call program,$1_reports,$(subst contract.c,reports.c,$($1.sources)))
$(foreach key,cflags ldflags without,$(newline)$1_reports.$(key) := $($1.$(key)))
$(call test,$1_reports,mps2-an385,checked)
endef
$(foreach name,freertos threadx zephyr,$(eval $(call rtos_reports,$(name))))

# The Pico SDK's names for static data, given to memory that is otherwise not scanned.
$(call program,pico,tests/rtos/pico.c arch/linker_symbols.c)
pico.cflags := -DSNUG_PICO_SDK
pico.without += arch/linker_symbols.c
pico.ldflags := -Wl,--defsym=ram_vector_table=__StackLimit \
    -Wl,--defsym=__scratch_x_start__=0x21000000,--defsym=__scratch_x_end__=0x21000004 \
    -Wl,--defsym=__scratch_y_start__=0x21001000,--defsym=__scratch_y_end__=0x21001004
$(call test,pico,mps2-an385)

# These are checked as part of the file that includes them.
$(foreach file,$(wildcard kernel/freertos/parts/*.c),$(eval $(file).lint := none))
