# `make size`. V=1 adds each part's deepest chain of calls, and the size of each function of the core.

$(call config,size)
size.opt := -Os
size.cflags := -fdump-tree-optimized

$(call program,paint_stack,tools/size/paint_stack.c)
paint_stack.uses += check kernel

# These serve the public headers, and are no parts of their own.
size_helpers := compiler config
size_headers := gc/snug.h $(filter-out $(size_helpers:%=gc/snug_%.h),$(wildcard gc/snug_*.h)) \
    kernel/snug_kernel.h
size_sources := $(wildcard gc/*.c kernel/*.c arch/cortex-m/*_port.c) arch/linker_symbols.c \
    arch/whole_words.c
size_link := arm-none-eabi-gcc $(cortex-m3) -nostdlib -Ttools/size/size.ld \
    -Wl,--gc-sections,-e,snug_init,--unresolved-symbols=ignore-all,--no-warn-rwx-segments

$(call goal,size,print the flash$(comma) static RAM and worst-case stack of each part)
size.packages = $(cortex-m.packages) python3
CI_GOALS += size
size: $(call image,paint_stack,mps2-an385,size)
	@python3 tools/size/size.py $(if $(V),--verbose) --image $(<D)/part.elf \
	    --link '$(size_link)' --paint '$(call run,mps2-an385,$<)' \
	    --headers $(size_headers) --objects $(size_sources:%=$(<D)/obj/%.o)
