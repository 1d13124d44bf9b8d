inspect_cflags = -DARENA_BYTES=$(if $(filter microbit sifive_e,$(board)),6144,262144)

$(call program,inspect_device,$(addprefix tests/inspect/,device.c twin.c capture.c) \
    tests/orders/support.c)
inspect_device.cflags = $(inspect_cflags)
$(call test,inspect_device,$(HOSTS) mps2-an385 microbit)

$(call program,inspect_zoo,tests/inspect/zoo.c tests/orders/support.c)
inspect_zoo.cflags := -DARENA_BYTES=65536
inspect_zoo.uses += kernel check

PACKAGES += gdb-multiarch
inspect_python := python3 -m unittest discover -s tests/inspect

$(foreach name,snapshot graph names page,$(call script,inspect_$(name),$(inspect_python) -p test_$(name).py))

$(call suite,test-browser,test the heap report in Chromium)
test-browser.packages := chromium
inspect_page.suite := test-browser
CI_GOALS += test-browser

# $(call inspect_on,NAME,PROGRAM,BOARD,CONFIG[,CLASS]): test_NAME.py, with the program as its target.
inspect_on = $(call script,inspect_$1@$(call folder,$3,$4), \
    TARGET='$(call run,$3,$(call image,$2,$3,$4))' $(inspect_python) -p test_$1.py $(addprefix -k ,$5), \
    $(call image,$2,$3,$4))

$(call inspect_on,zoo,inspect_zoo,mps2-an385)
$(call inspect_on,zoo,inspect_zoo,virt,,Debugger)
$(call inspect_on,zoo,inspect_zoo,host64,,Device)
$(call inspect_on,freertos,freertos,mps2-an385)
$(call inspect_on,leak,leak,mps2-an385)
$(call inspect_on,leak,leak,mps2-an385,lto,Example Debugger)

# The example, mended as the guide says.
mended_leak := $(BUILD)/mended_leak.c
$(mended_leak): examples/leak/leak.c
	@mkdir -p $(@D) && sed 's/if (said_goodbye)/if (session || said_goodbye)/' $< >$@
$(call program,inspect_mended,$(mended_leak))
inspect_mended.expect := \A(?![\s\S]*outlived)[\s\S]*memory has not run out
$(call test,inspect_mended,mps2-an385)

$(call program,inspect_large,tests/inspect/large.c tests/orders/support.c)
inspect_large.cflags := -DARENA_BYTES=16777216
inspect_large.uses += check

$(call goal,bench-report,time the report on two snapshots of a 16 MiB heap)
bench-report.packages := gcc-multilib chromium
bench-report: $(call image,inspect_large,host32,plain)
	@python3 tests/inspect/bench.py $<
