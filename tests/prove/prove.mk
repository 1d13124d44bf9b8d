$(call suite,prove,prove the arithmetic of sizes$(comma) headers and forwarding with Frama-C)
prove.packages := frama-c-base why3 cvc4 gcc python3
CI_GOALS += prove

$(BUILD)/why3.conf:
	@mkdir -p $(@D) && why3 config detect -C $@ >/dev/null

# $(call proof,NAME,SECONDS A GOAL,SHIFT,FUNCTIONS[,FILTER])
proof = $(call script,prove-$1,tests/prove/prove $(BUILD)/why3.conf $2 $3 $4 $5,$(BUILD)/why3.conf)$(eval \
    prove-$1.suite := prove)

$(call proof,sizes,60,19,size_is_the_least_that_fits$(comma)array_size_saturates$(comma)header_keeps_its_size)
$(foreach shift,10 11 12 13 14 15 16 17 18 19,$(call proof,shift-$(shift),60,$(shift),mover_round_trips))

$(call proof,no-falsehood,2,19,falsehood,| grep -E 'unsigned_overflow.* : (Timeout|Unknown)')

tests/prove/arithmetic.c.lint_flags := -DSHIFT=19
