# The reference, and the checks of the manual.

reference := $(BUILD)/docs/names.xml
PACKAGES += doxygen

$(call goal,docs,generate the reference of every public name$(comma) with Doxygen)
docs: $(reference)
	@echo $(<D)/html/index.html

$(reference): $(wildcard docs/reference/*) $(shell find arch gc kernel -name '*.h' -o -name '*.hpp')
	@rm -rf $(@D) && mkdir -p $(@D)
	@SNUG_DOCS=$(@D) SNUG_VERSION=$(dist_name:snug-%=%) doxygen docs/reference/Doxyfile

$(call script,docs-public-names,python3 tools/check_public_names.py $(reference),$(reference))
$(call script,docs-excerpts,python3 tools/check_excerpts.py)
$(call script,docs-references,python3 tools/check_references.py)
$(call script,docs-length,python3 tools/count_words.py)
# Users of an IDE copy GCC's flags from the manual.
$(call script,docs-flags,for flag in $(snug_every_gcc) $(SNUG_CFLAGS_gcc14); do \
    grep -cFwe $$flag docs/compilers.md || exit 1; done)

$(foreach name,public-names excerpts references length flags,$(eval docs-$(name).quick := yes))
