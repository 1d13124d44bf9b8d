# The same programs under each compiler and level. docs/compilers.md has the results.

$(call suite,test-compilers,run every compiler and level on every kind of processor (slow))

# $(call must_fail,TEST,CASE): the test passes if its program fails, in that case.
must_fail = $(eval $1.wrapper := tests/sweep/no_summary)$(eval $1.status := 1)$(eval \
    $1.expect := ^FAIL $2)

# Every configuration compiles what a program links again, and these need only the core.
optional_sources := $(addprefix gc/,checked% inspect% fixed% pool% linear.c final.c weak.c watch.c \
    idle.c banks.c pause.c)

called := tests/compilers/called.c tests/compilers/loops.c
preempted := tests/compilers/preempted.c tests/compilers/loops.c
user_code := tests/sweep/user_code.c
allocation := tests/sweep/allocation.c
words := tests/compilers/whole_words.c
compilers_words.cflags = $(if $(filter cortex-m,$(arch)),-DTEST_ARM_NAMES)

# $(call compilers_program,NAME,SOURCES)
compilers_program = $(call program,compilers_$1,$2)$(eval compilers_$1.timeout := 300)$(eval \
    compilers_$1.without := $(optional_sources))$(eval \
    compilers_$1.uses += $(if $(filter %/preempted.c tests/sweep/%,$2),kernel sweep))
$(foreach name,called preempted user_code allocation words,$(call compilers_program,$(name),$($(name))))

board_of = $(firstword $(subst +, ,$1))
config_of = $(subst $(space),+,$(wordlist 2,9,$(subst +, ,$1)))

# $(call compilers_test,NAMES,FOLDERS[,SUITE]). A run that is in `make test` stays there.
compilers_test = $(foreach name,$1,$(foreach f,$2,$(if $(filter compilers_$(name)@$f,$(TESTS)),, \
    $(call test,compilers_$(name),$(call board_of,$f),$(call config_of,$f))$(eval \
    compilers_$(name)@$f.suite := $3))))

# $(call compilers_variant,NAME,SOURCES,FOLDERS,FLAGS[,SUITE]): FLAGS take the place of Snug's, in
# the program's own sources.
compilers_variant = $(if $(compilers_$1.sources),,$(call compilers_program,$1,$2))$(eval \
    compilers_$1.cflags := -DVARIANT)$(call compilers_test,$1,$3,$5)$(foreach f,$3,$(foreach \
    cc,gcc clang,$(eval $(BUILD)/$f/compilers_$1.obj/%: SNUG_CFLAGS_$(cc) := $4)))

# ---- In `make test`: each compiler and level once, with and without LTO, across the processors

$(call compilers_test,called, \
    microbit+O0 mps2-an385+Os mps2-an385 microbit+O3 \
    mps2-an385+O0+lto microbit+Os+lto sifive_e+lto mps2-an386+O3+lto \
    mps2-an385+clang+O0 microbit+clang+Os sifive_e+clang mps2-an386+clang+O3 \
    microbit+clang+O0+lto mps2-an385+clang+Os+lto microbit+clang+lto mps2-an385+clang+O3+lto)
$(call compilers_test,preempted,microbit+O3 mps2-an385+Os mps2-an385 microbit+Os+lto sifive_e+lto \
    microbit+clang+Os mps2-an386+clang+O3 mps2-an385+clang+Os+lto)
$(call compilers_test,user_code,mps2-an385+O0+lto microbit+Os+lto mps2-an386+O3+lto \
    microbit+clang+Os sifive_e+clang mps2-an385+clang+O3+lto)
$(call compilers_test,allocation,sifive_e+lto mps2-an386+O3+lto microbit+clang+lto)
$(call compilers_test,called,host64+plain+O3+lto host32+plain+clang+Os+lto microbit+Og)
$(call compilers_test,words,microbit mps2-an385 mps2-an385+newlib mps2-an385+picolibc sifive_e+lto \
    microbit+Os+lto microbit+clang+lto mps2-an385+clang+O3+lto)

# The header alone, as in a project that has only added the sources.
$(call compilers_variant,header_loops,$(preempted),mps2-an386+O3+lto)
$(call compilers_variant,header_user_code,$(user_code),virt)
$(call script,compilers_header_route,python3 tests/compilers/header_route.py $(SNUG_CFLAGS_gcc))

# The tests bite: each of these lacks one defence, and must fail in the case that is named.
# $(call compilers_lacking,NAME,SOURCES,FOLDER,FLAGS,CASE)
compilers_lacking = $(call compilers_variant,fail_$1,$2,$3,$4)$(call must_fail,compilers_fail_$1,$5)
gcc_without = $(filter-out $1,$(SNUG_CFLAGS_gcc))
clang_without = $(filter-out $1,$(SNUG_CFLAGS_clang))

$(call compilers_lacking,ivopts,$(called),microbit,$(call gcc_without,%ivopts),(based|far))
$(call compilers_lacking,ter,$(preempted),microbit,$(call gcc_without,%-ter),once_)
$(call compilers_lacking,lsr,$(called),mps2-an386+clang+O3,$(call clang_without,-mllvm %-lsr),(?!cursor_far))
$(call compilers_lacking,keep,$(called),microbit+clang+Os,$(SNUG_CFLAGS_clang) -DUNAIDED,cursor_far)
$(call compilers_lacking,builtin,$(user_code),microbit+clang+Os,$(call clang_without,%-memcpy),memcpy_)

# ---- In `make test-compilers`: all the rest

gcc_levels := +O0 +Og +Os + +O3 +O0+lto +Os+lto +lto +O3+lto
levels := $(gcc_levels) $(patsubst %,+clang%,$(filter-out +Og,$(gcc_levels)))
folders_for = $(patsubst %+,%,$(foreach b,$1,$(addprefix $b,$2)))
# QEMU runs sifive_e several times slower than virt.
matrix_boards := microbit mps2-an385 virt

$(call compilers_test,called,$(call folders_for,$(HOSTS:=+plain),$(levels)),test-compilers)
$(call compilers_test,called preempted user_code words, \
    $(call folders_for,$(matrix_boards),$(levels)),test-compilers)
# At -O0, a board with 16 KiB has too small a main stack for this one.
$(call compilers_test,allocation,$(filter-out microbit+O0% microbit+clang+O0%, \
    $(call folders_for,$(matrix_boards),$(levels))),test-compilers)
$(foreach name,loops user_code,$(call compilers_variant,header_$(name), \
    $(compilers_header_$(name).sources),$(call folders_for,$(matrix_boards),+Os + +O3+lto),,test-compilers))
