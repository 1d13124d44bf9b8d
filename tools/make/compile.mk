# Compiles and links. A target's path says all there is to know about it:
#
#   $(BUILD)/BOARD+CONFIG+.../PROGRAM.elf
#   $(BUILD)/BOARD+CONFIG+.../obj/SOURCE.o            shared by the folder's programs
#   $(BUILD)/BOARD+CONFIG+.../PROGRAM.obj/SOURCE.o    for a program with `.cflags` of its own

path = $(subst /, ,$(patsubst $(BUILD)/%,%,$@))
here = $(BUILD)/$(firstword $(path))
board = $(firstword $(subst +, ,$(firstword $(path))))
configs = $(wordlist 2,99,$(subst +, ,$(firstword $(path))))
owner = $(basename $(filter-out obj,$(word 2,$(path))))
source = $(patsubst $(here)/$(word 2,$(path))/%.o,%,$@)
arch = $($(board).arch)

# A setting gathers what the processor, the board and each configuration say. In a choice, the
# last of them wins.
setting = $(foreach layer,$(arch) $(board) $(configs),$($(layer).$1))
choice = $(lastword $2 $(call setting,$1))

compiler = $(call choice,compiler,gcc)
libc = $(call choice,libc)
tools = $($(arch).tools)
cpu = $(call setting,cpu)
gnu_flags = $(cpu) $($(arch).gcc) $($(libc).specs)
cc.gcc = $(tools)gcc $(gnu_flags)
clang = $(call choice,clang_command,clang)
cc.clang = $(clang) $($(arch).clang)
linker = $(if $(tools),$(cc.gcc),$(cc.$(compiler)))

# For gc/flags.mk. Each Clang has its own build of the plugin.
SNUG_GCC = $(tools)gcc
SNUG_PLUGIN = $(BUILD)/plugins/$(clang).so
plugin = $(if $(filter clang,$(compiler)),$(SNUG_PLUGIN))

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wundef -Wshadow $(if $(WERROR),-Werror)
code_flags = $(call choice,opt,-Os) -g -ffunction-sections -fdata-sections
cflags = $(code_flags) $(WARNINGS) -Igc -Iarch -Ikernel -Itests $(SNUG_CFLAGS_$(compiler)) \
    -DSNUG_BOARD_NAME='"$(board)"' $(if $(call is_real,$(board),$(configs)),-DSNUG_BOARD_REAL) \
    $(call setting,cflags) $(CFLAGS)
language.c := -std=c11
language.cpp := -std=c++17
source_flags = $(language$(suffix $1)) $(if $(filter gc/% kernel/%,$1),-ffreestanding) \
    $(if $(filter arch/libc/%,$1),-fno-lto)
compile = $(cc.$(compiler)) $(cflags) $($(owner).cflags)

# The board comes before the heap, so that its weak snug_panic is the one that is linked.
heap_sources = $(filter-out $(call setting,without) $($(owner).without), \
    $(wildcard gc/*.c) $(heap_port))
shared_sources = $(foreach part,$(sort $($(owner).uses)),$($(part).sources)) \
    $(filter-out $($(owner).without),$(call setting,sources)) $(heap_sources)
objects = $(patsubst %,$(here)/$(if $(value $(owner).cflags),$(owner).)obj/%.o, \
    $(or $($(owner).sources),$(call unknown,program,$(owner),$(PROGRAMS)))) \
    $(patsubst %,$(here)/obj/%.o,$(shared_sources))

# The C library's glue is an archive, so that what a program does not call costs it nothing.
glue = $(if $(libc),$(here)/libglue.a)
link = $(linker) $(code_flags) $(if $(tools),$(filter -flto,$(cflags)),$(call setting,cflags)) \
    -Wl,--gc-sections $(objects) $(call setting,ldflags) \
    $(foreach part,$(sort $($(owner).uses)) $(owner),$($(part).ldflags)) $(LDFLAGS) \
    $(addprefix -T,$(call choice,memory)) \
    $(if $(glue),-Wl$(comma)--start-group $(glue) -lc -Wl$(comma)--end-group)

show = $(if $(V),,@echo '  $1 $(patsubst $(BUILD)/%,%,$@)';)

$(BUILD)/%.o: $$(source) $$(here)/$$(word 2,$$(path))/compile.flags $$(plugin) | $$($$(owner).needs)
	@mkdir -p $(@D)
	$(if $(V),,@)$(compile) $(call source_flags,$<) -MMD -MP -c $< -o $@

$(BUILD)/plugins/%.so: $(wildcard tools/keep_live/*)
	$(call show,build)built=$$(tools/keep_live/build $* $(@D)) && cp $$built $@

$(BUILD)/%/libglue.a: $$(addprefix $$(here)/obj/,$$(addsuffix .o,$$($$(libc).glue)))
	@rm -f $@ && $(tools)ar rcs $@ $^

$(BUILD)/%.elf: $(BUILD)/%.link $$(objects) $$(glue) $(wildcard linker/*.ld)
	$(call show,link)$(link) -o $@

# These files hold a command, and change only when it does.
check_names = $(if $(arch),,$(call unknown,board,$(board),$(BOARDS))) \
    $(foreach name,$(filter-out $(CONFIGS),$(configs)),$(call unknown,configuration,$(name),$(CONFIGS)))
record = $(check_names)$(if $(subst <$(strip $1)>,,<$(strip $(file <$@))>), \
    $(shell mkdir -p $(@D))$(file >$@,$(strip $1)))

$(BUILD)/%/compile.flags: FORCE | $$(plugin)
	@$(call record,$(compile))
	@command -v $(firstword $(compile)) >/dev/null || { \
	    echo '$(firstword $(compile)) is missing. Put `setup` before the goal: make setup run'; exit 1; }

$(BUILD)/%.link: FORCE
	@$(call record,$(link))

.PHONY: FORCE
-include $(shell find $(BUILD)/*/*obj -name '*.d' 2>/dev/null)
