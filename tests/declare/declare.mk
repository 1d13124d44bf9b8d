# Debian installs pyelftools for its own Python, which may not be the first on the PATH.
PACKAGES += python3-pyelftools g++

# The flags depend on settings that are read later, so they are expanded when the test is listed.
$(call script,declare-tool,,$(BUILD)/plugins/clang.so)
declare-tool.command = /usr/bin/python3 tests/declare/test_declare.py \
    '$(SNUG_CFLAGS_gcc)' '$(SNUG_CFLAGS_clang)'
