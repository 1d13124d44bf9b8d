# The stock configurations. With none, a program is built by GCC at -Os, as firmware ships.

$(foreach name,O0 Og O1 Os Oz O2 O3,$(call config,$(name))$(eval $(name).opt := -$(name)))

$(foreach name,gcc clang,$(call config,$(name))$(eval $(name).compiler := $(name)))

# Debian's newer Clangs, as in clang19.
$(foreach version,19 22,$(call config,clang$(version))$(eval clang$(version).compiler := clang)$(eval \
    clang$(version).clang_command := clang-$(version)))

$(call config,lto)
lto.cflags := -flto
lto.ldflags = $(if $(filter clang,$(compiler)),$($(arch).clang_lto))

# The C library of a Cortex-M image is newlib-nano unless one of these says otherwise.
$(foreach name,newlib picolibc,$(call config,$(name))$(eval $(name).libc := $(name)))

# AddressSanitizer can watch a program's use of objects only if it leaves the heap's own code alone.
$(call config,checked)
checked.cflags = -DSNUG_CHECKED=1 $(if $(filter gc/%,$(source)),-fno-sanitize=address)

$(call config,stress)
stress.cflags = $(checked.cflags) -DSNUG_STRESS=1

$(call config,wipe)
wipe.cflags := -DSNUG_WIPE=1

# A host program without sanitizers.
$(call config,plain)
plain.sanitize := none
