# $(call adoption_step,NAME,WHAT THE LARGE BUFFER DOES)
adoption_step = $(call program,$1,examples/adoption/main.c examples/adoption/$1.c)$(eval \
    $1.uses += malloc)$(eval $1.expect := ^30 readings kept.*\s+A 16 KiB buffer $2)$(call \
    test,$1,mps2-an385)

$(call adoption_step,step1_malloc,does not fit)
$(call adoption_step,step2_collected,does not fit)
$(call adoption_step,step3_declared,fits)

$(call program,adoption_recipes,examples/adoption/recipes.c)
adoption_recipes.uses += malloc
$(call test,adoption_recipes,mps2-an385)
