# Compiler settings that keep pointers whole and visible to the collector. Give them to all code
# that handles heap pointers. docs/compilers.md says what each is for.

SNUG_CFLAGS_gcc := -fno-ivopts -fno-tree-ter -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -DSNUG_COMPILER_FLAGS_SET
SNUG_CFLAGS_clang := -mllvm -disable-lsr -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -DSNUG_COMPILER_FLAGS_SET

# Under -flto, Clang generates code in the linker, which must be told again.
SNUG_LTO_LDFLAGS_clang := -Wl,-plugin-opt=-disable-lsr
