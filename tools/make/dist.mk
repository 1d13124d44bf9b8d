# The source archive, of which the same files give the same bytes; and the heap as two files.

dist_name := snug-$(shell sed -n 's/^.define SNUG_VERSION "\(.*\)"/\1/p' gc/snug.h)
dist_archive := $(BUILD)/$(dist_name).tar.gz
dist_files := $(wildcard Makefile CMakeLists.txt LICENSE *.md \
    .clang-* .flake8 .eslintrc* mypy.ini .ci arch docs examples gc kernel linker tests tools)

$(call goal,dist,write the versioned source archive$(comma) and the heap as snug.c and snug.h)
two_files := $(BUILD)/dist/snug.c $(BUILD)/dist/snug.h
dist: $(dist_archive) $(two_files)
	@echo $^

$(two_files) &: tools/amalgamate.py $(shell find gc arch -name '*.[ch]' -o -name '*.hpp')
	@python3 $< $(@D)

$(dist_archive): FORCE
	@mkdir -p $(@D)
	@tar --create --gzip --file $@ --exclude=__pycache__ --transform='s,^,$(dist_name)/,S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w --mtime=2000-01-01T00:00Z \
	    $(dist_files)
