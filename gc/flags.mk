# Compiler settings that keep pointers visible to the collector. Give them to all code that
# handles heap pointers. Without them, a loop may hold only an address far outside its object.

SNUG_CFLAGS_gcc := -fno-ivopts -DSNUG_COMPILER_FLAGS_SET
SNUG_CFLAGS_clang := -mllvm -disable-lsr -DSNUG_COMPILER_FLAGS_SET

# Under -flto, Clang generates code in the linker, which must be told again.
SNUG_LTO_LDFLAGS_clang := -Wl,-plugin-opt=-disable-lsr
