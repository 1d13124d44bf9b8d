$(call suite,prove,prove the arithmetic of sizes and headers with Frama-C)
prove.packages := frama-c-base why3 cvc4 gcc python3
CI_GOALS += prove

$(BUILD)/why3.conf:
	@mkdir -p $(@D) && why3 config detect -C $@ >/dev/null

# $(call proof,NAME,SECONDS A GOAL,FUNCTIONS[,FILTER])
proof = $(call script,prove-$1,tests/prove/prove $(BUILD)/why3.conf $2 $3 $4,$(BUILD)/why3.conf)$(eval \
    prove-$1.suite := prove)

$(call proof,sizes,60,size_is_the_least_that_fits$(comma)array_size_saturates)
$(call proof,headers,60,field_round_trips$(comma)flagged_header_keeps_its_pins)
$(call proof,no-falsehood,2,falsehood,| grep -E 'ensures_plain : (Timeout|Unknown)')
