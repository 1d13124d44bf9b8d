# The source archive. The same files give the same bytes.

dist_name := snug-$(shell sed -n 's/^.define SNUG_VERSION "\(.*\)"/\1/p' gc/snug.h)
dist_archive := $(BUILD)/$(dist_name).tar.gz
dist_files := $(wildcard Makefile CMakeLists.txt LICENSE *.md \
    .clang-* .flake8 .eslintrc* *.ini *.cfg *.toml .ci arch docs examples gc kernel linker tests tools)

$(call goal,dist,write the versioned source archive)
dist: $(dist_archive)
	@echo $<

$(dist_archive): FORCE
	@mkdir -p $(@D)
	@tar --create --gzip --file $@ --exclude=__pycache__ --transform='s,^,$(dist_name)/,S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w --mtime=2000-01-01T00:00Z \
	    $(dist_files)

# tests/packaging builds a user's project from it.
PACKAGES += cmake ninja-build git clang

$(foreach way,add_subdirectory fetch_content find_package plain_sources,$(call script,packaging-$(way), \
    python3 tests/packaging/consumer.py $(dist_archive) -k $(way),$(dist_archive)))

tests/packaging/project/firmware.c.lint_flags := -Itests/vendor
tests/packaging/project/rtos.c.lint_flags := -Itests/vendor -Itests/freertos
