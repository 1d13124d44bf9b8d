# A user's project, built from the source archive.
PACKAGES += cmake ninja-build git clang

$(foreach way,add_subdirectory fetch_content find_package plain_sources,$(call script,packaging-$(way), \
    python3 tests/packaging/consumer.py $(dist_archive) -k $(way),$(dist_archive)))

tests/packaging/project/firmware.c.lint_flags := -Itests/vendor
tests/packaging/project/rtos.c.lint_flags := -Itests/vendor -Itests/rtos/freertos
