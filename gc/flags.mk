# Compiler settings that keep pointers whole and visible to the collector. Give them to all code
# that handles heap pointers. docs/compilers.md says what each is for.

SNUG_CFLAGS_gcc := -fno-ivopts -fno-tree-ter -fno-tree-slsr -fno-tree-reassoc --param=max-combine-insns=2 -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -DSNUG_COMPILER_FLAGS_SET=2
SNUG_CFLAGS_gcc14 := -fno-fold-mem-offsets -DSNUG_GCC14_FLAGS_SET
SNUG_CFLAGS_clang = -fpass-plugin=$(SNUG_PLUGIN) -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -DSNUG_COMPILER_FLAGS_SET=2

# An older GCC refuses the flags for GCC 14, so they are added only if SNUG_GCC takes them.
SNUG_GCC ?= $(CC)
snug_every_gcc := $(SNUG_CFLAGS_gcc)
SNUG_CFLAGS_gcc = $(strip $(snug_every_gcc) $(call snug_newer,snug_for_$(subst =,,$(subst $() ,,$(SNUG_GCC)))))
snug_newer = $(if $(filter undefined,$(origin $1)),$(eval $1 := $(shell $(or $(SNUG_GCC),false) \
    $(SNUG_CFLAGS_gcc14) -E -xc /dev/null >/dev/null 2>&1 && echo $(SNUG_CFLAGS_gcc14))))$($1)

# The plugin is built when it is first needed, for SNUG_CLANG, in SNUG_PLUGIN_FOLDER.
SNUG_CLANG ?= $(or $(firstword $(foreach word,$(CC),$(if $(findstring clang,$(word)),$(word)))),clang)
SNUG_PLUGIN_FOLDER ?= build
SNUG_PLUGIN ?= $(eval SNUG_PLUGIN := $(or $(shell $(snug_build_plugin) $(SNUG_CLANG) \
    $(SNUG_PLUGIN_FOLDER)),$(error Snug's plugin for $(SNUG_CLANG) could not be built)))$(SNUG_PLUGIN)
snug_build_plugin := $(dir $(lastword $(MAKEFILE_LIST)))../tools/keep_live/build
