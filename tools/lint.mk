# Formatters and linters. FILES="gc tests/check.c" narrows them to those files and folders.

$(call goal,lint,check the format and style of all sources$(comma) or of FILES)
$(call goal,format,apply clang-format to all C$(comma) or to FILES)
lint.packages := clang-format clang-tidy eslint node-js-yaml flake8 mypy shellcheck $(TOOLCHAIN_PACKAGES)
format.packages := clang-format

ifneq ($(filter lint format,$(MAKECMDGOALS)),)

FILES := .ci arch examples gc kernel tests tools
files := $(shell find $(FILES) -type f -not -path '*/__pycache__/*')
scripts = $(shell grep -lIE '^.!.*\b$1$$' /dev/null $(files))
c_files := $(filter %.c %.h %.cpp %.hpp,$(files))
python_files := $(sort $(filter %.py,$(files)) $(call scripts,python3))
typed_files := $(filter-out tests/%,$(python_files))
js_files := $(filter %.js,$(files))
shell_files := $(call scripts,(ba)?sh)

# clang-tidy reads a file with the flags of the first test that builds it, or failing that of any
# program. `FILE.lint := BOARD+CONFIG ...` overrules this; `none` is for what must not compile.
# Files under arch/ are read for each kind of processor too.
folder_sources = $(foreach @,$(call image,$1,$2),$($(owner).sources) $(shared_sources) $($(libc).glue))
claim = $(foreach file,$(call folder_sources,$1,$2),$(eval $(file).claims += $2/$1))
claim_tests = $(foreach t,$1,$(call claim,$(call test_name,$t),$(call test_folder,$t)))
built = $(foreach t,$(TESTS),$(if $($t.command),,$t))
claim_all = $(call claim_tests,$(filter %@mps2-an385,$(built)) $(filter %@host64,$(built)) $(built)) \
    $(foreach name,$(PROGRAMS),$(call claim,$(name),mps2-an385)) \
    $(foreach name,$(lint_boards),$(call claim,gateway,$(name)))
lint_boards := microbit+real mps2-an505 stm32f4discovery hifive1-revb
first_claim = $(or $(firstword $($1.claims)),host64/any)
claims_of = $(if $($1.lint),$(addsuffix /$(notdir $(call first_claim,$1)),$(filter-out none,$($1.lint))), \
    $(call first_claim,$1) $(if $(filter arch/%,$1),$(filter $(lint_boards:=/gateway),$($1.claims))))
tidy_stamps = $(claim_all) $(foreach file,$(filter %.c %.cpp,$(c_files)), \
    $(patsubst %,$(BUILD)/%.lint/$(file).tidy,$(call claims_of,$(file))))

tidy_source = $(patsubst $(here)/$(owner).lint/%.tidy,%,$@)
headers := $(shell find arch examples gc kernel tests -name '*.h' -o -name .clang-tidy)

$(BUILD)/%.tidy: $$(tidy_source) $(headers) .clang-tidy | $$($$(owner).needs)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $($(arch).clang) $(filter -I% -D% -U% -O%,$(cflags)) $(WARNINGS) \
	    $($(owner).cflags) $($<.lint_flags) $(call source_flags,$<) -Wno-unknown-warning-option \
	    -Wno-ignored-optimization-argument >$@ 2>&1 || { echo "$< for $(board):"; cat $@; rm $@; exit 1; }

.PHONY: lint-format lint-python lint-types lint-shell lint-js
lint: lint-format lint-python lint-types lint-shell lint-js $$(tidy_stamps)
	@echo "$(words $(c_files) $(python_files) $(shell_files) $(js_files)) files are clean"

lint-format:
	@$(if $(c_files),clang-format --dry-run --Werror $(c_files))

lint-python:
	@$(if $(python_files),flake8 $(python_files))

lint-types:
	@$(if $(typed_files),mypy --scripts-are-modules --no-error-summary \
	    --cache-dir $(BUILD)/mypy $(typed_files))

lint-shell:
	@$(if $(shell_files),shellcheck $(shell_files))

# A Node.js that is not Debian's does not look for Debian's modules by itself.
lint-js:
	@$(if $(js_files),NODE_PATH=/usr/share/nodejs eslint --format unix $(js_files))

format:
	@$(if $(c_files),clang-format -i $(c_files))

endif
