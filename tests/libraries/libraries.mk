# Unmodified libraries on fixed blocks, on collected objects, and on newlib's malloc to compare.

$(call suite,test-libraries,run cJSON$(comma) Lua and Mbed TLS on the heap; downloads their sources)
CI_GOALS += test-libraries
test-libraries.packages = $(cortex-m.packages) python3

upstream := $(BUILD)/upstream
built := $(BUILD)/mps2-an385+newlib/libraries

$(upstream)/unpacked: tests/libraries/fetch tests/libraries/sha256sums
	@tests/libraries/fetch $(@D) && touch $@

# Each library becomes one object file. It gets the compiler flags that Snug asks of all code.
combine = $(cc.gcc) $(cflags) -w -r -nostdlib
cjson_suites := parse_examples parse_number parse_hex4 parse_string parse_array parse_object \
    parse_value print_string print_number print_array print_object print_value misc_tests \
    parse_with_opts compare_tests cjson_add readme_examples minify_tests json_patch_tests \
    old_utils_tests misc_utils_tests
tls_flags := -isystem $(upstream)/mbedtls/include -Itests/libraries -DMBEDTLS_CONFIG_FILE='"tls_config.h"'
tls_modules := aes asn1parse asn1write base64 bignum certs cipher cipher_wrap constant_time ecdh \
    ecdsa ecp ecp_curves gcm hmac_drbg md oid pem pk pk_wrap pkparse platform_util sha256 sha512 \
    ssl_ciphersuites ssl_cli ssl_msg ssl_srv ssl_tls x509 x509_crt
lua_modules := api auxlib baselib code corolib ctype debug do dump func gc lex mem object opcodes \
    parser state string strlib table tablib tm undump vm zio

$(built)/%.lib: $(upstream)/unpacked gc/flags.mk tests/libraries/libraries.mk
	$(call show,build)mkdir -p $(@D) && $(or $(recipe.$*),$(cjson_suite))

# Lua's own options for a machine with no clock.
recipe.lua = $(combine) -D'luai_makeseed(L)=1' -D'l_randomizePivot()=0' \
    $(lua_modules:%=$(upstream)/lua5.4/src/l%.c) -o $@
recipe.tls = $(combine) $(tls_flags) $(tls_modules:%=$(upstream)/mbedtls/library/%.c) -o $@
$(built)/tls.lib: tests/libraries/tls_config.h
recipe.unity = $(combine) $(upstream)/cjson/tests/unity/src/unity.c -o $@
recipe.inputs = tar -cf $(@D)/inputs -C $(upstream)/cjson/tests inputs json-patch-tests && \
    cd $(@D) && $(tools)objcopy -I binary -O elf32-littlearm --rename-section .data=.rodata inputs $(@F)
# Each of cJSON's test programs includes the library, so all its names but `main` are made local.
cjson_suite = $(combine) -Dmain=suite_$* $(upstream)/cjson/tests/$*.c \
    $(if $(filter json_patch_tests %_utils_tests,$*),$(upstream)/cjson/cJSON_Utils.c) -o $@ && \
    $(tools)objcopy --keep-global-symbol=suite_$* $@

cjson.objects := $(patsubst %,$(built)/%.lib,$(cjson_suites) unity inputs)
cjson.flags := -DSUITES='$(patsubst %,SUITE(%),$(cjson_suites))'
# One test nests 1,000 deep.
cjson.link := -Wl,--wrap=fopen,--defsym=__stack_bytes=256K
lua.objects := $(built)/lua.lib
lua.flags := -isystem $(upstream)/lua5.4/src
tls.objects := $(built)/tls.lib
tls.flags := $(tls_flags)
tls.parts := kernel

on_collected.link := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free
on_fixed.parts := malloc
on_collected.parts := malloc

define library_on
$(call program,$1_on_$2,tests/libraries/$1.c tests/libraries/on_$2.c)
$1_on_$2.uses += check $($1.parts) $(on_$2.parts)
$1_on_$2.cflags := $($1.flags)
$1_on_$2.ldflags := $($1.objects) $($1.link) $(on_$2.link) -lm
$1_on_$2.needs := $(upstream)/unpacked
$1_on_$2.suite := test-libraries
$1_on_$2.timeout := 300
$(call image,$1_on_$2,mps2-an385,newlib): $($1.objects)
library_images += $(call image,$1_on_$2,mps2-an385,newlib)
$(call test,$1_on_$2,mps2-an385,newlib)
endef
$(foreach name,cjson lua tls,$(foreach heap,fixed collected newlib, \
    $(eval $(call library_on,$(name),$(heap)))))

# Each library once more on newlib, to record its calls.
define library_recorded
$(call program,$1_recorded,$($1_on_newlib.sources) tests/libraries/record.c)
$(foreach key,uses cflags ldflags needs,$(eval $1_recorded.$(key) := $($1_on_newlib.$(key))))
$1_recorded.ldflags += $(on_collected.link)
$(call image,$1_recorded,mps2-an385,newlib): $($1.objects)
recorded_images += $(call image,$1_recorded,mps2-an385,newlib)
endef
$(foreach name,cjson lua tls,$(eval $(call library_recorded,$(name))))

replay_traces = PYTHONPATH=tests/bench/malloc python3 tests/libraries/replay.py \
    '$(call run,mps2-an385)' '$(snug_every_gcc)' $(recorded_images)
$(call script,library_traces,env $(replay_traces),$(recorded_images))
library_traces.suite := test-libraries
library_traces.timeout := 900
tests/libraries/replay.c.lint := mps2-an385
tests/libraries/replay.c.lint_flags := -iquote tests/bench -Itests/bench/malloc

$(call goal,library-heaps,find the smallest heap for each of those libraries)
library-heaps.packages = $(test-libraries.packages)
library-heaps: $(library_images)
	@python3 tests/libraries/smallest.py '$(call run,mps2-an385)' $^
