$(foreach file,gc/debug.c $(wildcard gc/debug/checked/*),$(eval $(file).lint := host64+checked))

$(call program,verify,tests/checked/verify.c)
$(call test,verify,$(HOSTS) mps2-an385)

$(call program,checked_misuse,tests/checked/misuse.c)
$(call test,checked_misuse,host64 mps2-an385,checked)

$(call program,checked_tasks,tests/checked/tasks.c)
checked_tasks.uses += kernel
checked_tasks.timeout := 20
$(call test,checked_tasks,host64 mps2-an385,checked)

$(call program,checked_shake,tests/checked/shake.c)
$(call test,checked_shake,host64 mps2-an385,checked)

$(call program,checked_sanitizer,tests/checked/sanitizer.c)
$(call test,checked_sanitizer,host64,checked)
checked_sanitizer.status := 1
checked_sanitizer.expect := ^reading through a stale pointer 1\n=+\n.*AddressSanitizer: use-after-poison

# Correct programs earn no report.
$(call test,gateway,host64,checked)
gateway@host64+checked.expect := \A(?![\s\S]*may have lost)[\s\S]*^Done: .* intact, 0 messages
$(call test,kernel_sharing,host64,checked)
$(call test,adoption_recipes,mps2-an385,checked)

$(call program,wiping,tests/checked/wipe.c)
$(call test,wiping,mps2-an385,default wipe)

# The host with no sanitizer and no assertion, as on a board.
$(call config,unasserted)
unasserted.sanitize := none
unasserted.cflags := -DSNUG_NO_ASSERTS

$(call program,damage,tests/checked/damage.c)
$(call test,damage,host32,unasserted)
