# Tests of the build and its tools.

$(call script,build-tools,python3 -m unittest discover -s tests/build -p test_tools.py)
$(call script,build-make,python3 -m unittest discover -s tests/build -p test_make.py)
build-make.timeout := 300
$(call script,build-layers,python3 -m unittest discover -s tests/build -p test_layers.py)
PACKAGES += gdb-multiarch

$(foreach name,build-tools build-layers,$(eval $(name).quick := yes))

# The whole heap, with nothing discarded, needs only its port and the compiler's own helpers.
alone_sources = $(heap_sources) arch/linker_symbols.c arch/whole_words.c
$(BUILD)/%/heap-alone.out: $$(addprefix $$(here)/obj/,$$(addsuffix .o,$$(alone_sources)))
	@$(tools)gcc $(cpu) $($(arch).gcc) -nostdlib -Llinker -T$(call choice,memory) -Wl,-e,snug_init \
	    -Wl,-z,noexecstack $^ -lgcc -o $@

$(foreach f,microbit mps2-an385 sifive_e mps2-an385+clang,$(call script,heap-alone@$f, \
    $($($(firstword $(subst +, ,$f)).arch).tools)size $(BUILD)/$f/heap-alone.out, \
    $(BUILD)/$f/heap-alone.out))
