$(call program,tutorial,examples/tutorial/main.c)
tutorial.uses += kernel
tutorial.expect := ^8 KiB fits[\s\S]*^last sample: 200[\s\S]*^320 readings add up to 27240
$(call test,tutorial,mps2-an385 virt)

$(call program,tutorial_start,examples/tutorial/empty.c)
tutorial_start.expect := ^no error
$(call test,tutorial_start,mps2-an385)

# The tutorial's experiment: without its declared field, the list cannot move.
$(BUILD)/tutorial_undeclared.c: examples/tutorial/main.c
	@mkdir -p $(@D) && sed '/^SNUG_TYPE/s/, next//' $< >$@
$(call program,tutorial_undeclared,$(BUILD)/tutorial_undeclared.c)
tutorial_undeclared.uses += kernel
tutorial_undeclared.expect := ^8 KiB does not fit[\s\S]*^320 readings add up to 27240
$(call test,tutorial_undeclared,mps2-an385)
