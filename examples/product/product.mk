# The product at each step of adoption, as firmware ships: at -Os, with newlib-nano.
# tests/libraries/libraries.mk fetches lwIP and cJSON.

product_upstream := $(BUILD)/upstream
product_flags := -Iexamples/product -Iexamples/product/lwip \
    -isystem $(product_upstream)/lwip/src/include -isystem $(product_upstream)/cjson
product_libraries := $(BUILD)/mps2-an385/libraries/product.lib
recipe.product = $(combine) $(product_flags) $(product_upstream)/cjson/cJSON.c \
    $(product_upstream)/lwip/src/core/*.c $(product_upstream)/lwip/src/core/ipv4/*.c \
    $(product_upstream)/lwip/src/api/*.c -o $@

$(product_libraries): $(product_upstream)/unpacked gc/flags.mk examples/product/lwip/lwipopts.h
	$(call show,build)mkdir -p $(@D) && $(recipe.product) -Wl,--unique

# $(call product,NAME,STEP)
define product
$(call program,$1,$(wildcard examples/product/*.c examples/product/lwip/*.c))
$1.uses += kernel $(if $(filter-out 0,$2),malloc)
$1.cflags := $(product_flags) -DPRODUCT_STEP=$2
$1.ldflags := $(product_libraries) -u _printf_float -u _scanf_float
$1.needs := $(product_upstream)/unpacked
$1.suite := test-libraries
$1.expect := ^Done: every reading
$1.timeout := 120
$(call image,$1,mps2-an385): $(product_libraries)
product_images += $(call image,$1,mps2-an385)
$(call test,$1,mps2-an385)
endef
$(eval $(call product,product_on_newlib,0))
$(eval $(call product,product_on_fixed,1))
$(eval $(call product,product,3))
$(eval $(call product,product_all_collected,4))

$(call goal,bench-product,compare a product with lwIP and cJSON on Snug and on newlib's malloc)
CI_GOALS += bench-product
bench-product.packages = $(test-libraries.packages) $(cortex-m.emulator)
bench-product: $(product_images)
	@python3 examples/product/bench.py '$(call run,mps2-an385)' $^
