# Whether compilers keep pointers visible. tests/README.md has the results.

PACKAGES += lld

# $(call must_fail,TEST,CASE): the test passes if its program fails, in that case.
must_fail = $(eval $1.wrapper := tests/sweep/no_summary)$(eval $1.status := 1)$(eval \
    $1.expect := ^FAIL $2)

# ---- Generated functions

# check_compiler.py links other cases into these, in place of known.c.
case_sources := $(addprefix tests/compilers/,stage.c known.c helpers.c)
$(call program,compilers_calls,tests/compilers/slide_in_calls.c $(case_sources))
$(call program,compilers_anywhere,tests/compilers/slide_anywhere.c $(case_sources))
compilers_calls.uses += check
compilers_anywhere.uses += check kernel sweep

SEED ?= 1

# These take MODE, which is calls or anywhere, and BOARD+CONFIG. Only the cases are built in the
# configuration, so one build of the heap serves each board.
case_board = $(firstword $(subst +, ,$2))
case_image = $(call image,compilers_$1,$(case_board),$(if $(filter $(HOSTS),$(case_board)),plain))
case_flags = $(BUILD)/$2/obj/compile.flags
check_cases = python3 tests/compilers/check_compiler.py $(case_image) --seed '$(SEED) $1 $2' \
    --emulator '$(call run,$(case_board))'

# $(call generated,MODE,FOLDERS,FUNCTIONS[,NAME,FLAGS,SUITE])
generated = $(foreach f,$2,$(call script,compilers_$1$4@$f,$(call check_cases,$1,$f) --functions $3 \
    --compile "$$(cat $(call case_flags,$1,$f)) $5",$(call case_image,$1,$f) $(call \
    case_flags,$1,$f))$(eval compilers_$1$4@$f.suite := $6)$(eval \
    compilers_$1$4@$f.timeout := $(if $6,7200,300)))

$(call generated,calls,microbit+Os microbit+O3+lto mps2-an385 mps2-an386+Os+lto virt virt+Os \
    microbit+clang+Oz mps2-an385+clang+lto mps2-an386+clang+O3 virt+clang \
    host64+plain host64+plain+clang,300)
$(call generated,anywhere,microbit+Os mps2-an385 microbit+clang+Os+lto mps2-an386+clang,30)
$(call generated,anywhere,virt+Os virt+clang,8)

# The tests bite. $(call lacking,NAME,MODE,FOLDER,FUNCTIONS,FLAGS THAT UNDO A DEFENCE,OUTPUT)
lacking = $(call generated,$2,$3,$4,_without_$1,$5)$(eval compilers_$2_without_$1.status := 1)$(eval \
    compilers_$2_without_$1.expect := $6)
some_wrong := ^[1-9][0-9]* wrong in
$(call lacking,plugin,calls,mps2-an385+clang,100,-DSNUG_HEAP_SOURCE,$(some_wrong))
$(call lacking,plugin,anywhere,microbit+clang+Os,20,-DSNUG_HEAP_SOURCE,$(some_wrong))
$(call lacking,ivopts,calls,virt,300,-fivopts,$(some_wrong))
$(call lacking,ter,calls,virt,300,-ftree-ter,$(some_wrong))
$(call lacking,slsr,calls,mps2-an385,1,-ftree-slsr,^WRONG: case 0 of)
$(call lacking,reassoc,calls,mps2-an385,1,-ftree-reassoc,^WRONG: case 2 of)
$(call lacking,combine,calls,microbit+Os,1,--param=max-combine-insns=4,^WRONG: case 4 of)

$(call goal,check-compiler,try FUNCTIONS generated functions with the compiler and flags in COMPILE)
check-compiler: FUNCTIONS ?= 5000
check_modes = calls $(if $(filter $(HOSTS),$(BOARD)),,anywhere)
check_folder = $(call folder,$(BOARD),$(if $(filter $(HOSTS),$(BOARD)),plain$(addprefix +,$(CONFIG)),$(CONFIG)))
check_compile = $(if $(COMPILE),$(call quote,$(COMPILE)),"$$(cat $(call case_flags,,$(check_folder)))")
check-compiler: $(foreach mode,$(check_modes),$(call case_image,$(mode),$(BOARD))) \
    $(if $(COMPILE),,$(call case_flags,,$(check_folder)))
	@$(foreach mode,$(check_modes),$(call check_cases,$(mode),$(check_folder)) --compile $(check_compile) \
	    --functions $(if $(filter calls,$(mode)),$(FUNCTIONS),$$((($(FUNCTIONS) + 49) / 50))) &&) true

# For each compiler, 100,000 functions with slides in calls, and 2,000 with slides anywhere.
$(call suite,test-compilers,try each compiler on 100$(comma)000 generated functions (slow))
test-compilers.packages := $(foreach v,19 22,clang-$v llvm-$v-dev lld-$v)
long_folders := $(foreach b,microbit mps2-an385 mps2-an386 virt,$(foreach cc,gcc clang clang19 clang22, \
    $(addprefix $b+$(cc)+,Og O1 Os Oz O2 O3 Os+lto O2+lto)))
$(call generated,calls,$(long_folders),3125,_long,,test-compilers)
$(call generated,anywhere,$(long_folders),63,_long,,test-compilers)

# ---- Fixed programs, with the heap too in each configuration

# $(call compilers_test,NAME,SOURCE,PARTS,BOARD+CONFIG ...)
compilers_test = $(call program,compilers_$1,$2)$(eval compilers_$1.uses += check $3)$(eval \
    compilers_$1.timeout := 300)$(eval TESTS += $(addprefix compilers_$1@,$4))

$(call compilers_test,allocating,tests/compilers/allocating.c,, \
    mps2-an385+lto mps2-an385+clang+lto microbit+Os+lto microbit+clang+Os)
$(call compilers_test,left_behind,tests/compilers/left_behind.c,, \
    mps2-an385 mps2-an385+lto mps2-an385+clang+lto microbit microbit+Os+lto virt)
$(call compilers_test,user_code,tests/sweep/user_code.c,kernel sweep,microbit+Os+lto microbit+clang+Os)
$(call compilers_test,allocation,tests/sweep/allocation.c,kernel sweep,mps2-an385+lto mps2-an385+clang+lto)
$(call compilers_test,words,tests/compilers/whole_words.c,,microbit mps2-an385 mps2-an385+newlib \
    mps2-an385+picolibc virt microbit+Os+lto mps2-an385+clang+lto)
compilers_words.cflags = $(if $(filter cortex-m,$(arch)),-DTEST_ARM_NAMES)

$(call script,compilers_refusals,python3 tests/compilers/refusals.py $(BUILD)/plugins, \
    $(BUILD)/plugins/clang.so)

# ---- What the defences cost

$(call goal,compiler-cost,measure what the compiler flags cost cJSON and Lua; downloads their sources)
cost_needs := $(BUILD)/upstream/unpacked $(BUILD)/bench/meter.so $(BUILD)/plugins/clang.so
cost = python3 tests/compilers/cost.py $(BUILD)/upstream $(BUILD)/bench/meter.so $(foreach cc,gcc clang, \
    $(foreach @,$(call case_flags,,mps2-an385+newlib+$(cc)),'$(cc.$(cc))' '$(SNUG_CFLAGS_$(cc))'))
compiler-cost: $(cost_needs)
	@$(cost)

# The command is worked out late, since compile.mk is yet to be read.
$(call script,compilers_libraries,,$(cost_needs))
compilers_libraries.command = $(cost) --check
compilers_libraries.suite := test-libraries

$(foreach name,cjson lua,$(eval tests/compilers/cost_$(name).c.lint := none))
tools/keep_live/keep_live.cpp.lint_flags = -isystem $(shell llvm-config --includedir)
