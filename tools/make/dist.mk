# The source archive. The same files give the same bytes.

dist_name := snug-$(shell sed -n 's/^.define SNUG_VERSION "\(.*\)"/\1/p' gc/snug.h)
dist_archive := $(BUILD)/$(dist_name).tar.gz
dist_files := $(wildcard Makefile CMakeLists.txt LICENSE *.md \
    .clang-* .flake8 .eslintrc* mypy.ini .ci arch docs examples gc kernel linker tests tools)

$(call goal,dist,write the versioned source archive)
dist: $(dist_archive)
	@echo $<

$(dist_archive): FORCE
	@mkdir -p $(@D)
	@tar --create --gzip --file $@ --exclude=__pycache__ --transform='s,^,$(dist_name)/,S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w --mtime=2000-01-01T00:00Z \
	    $(dist_files)
