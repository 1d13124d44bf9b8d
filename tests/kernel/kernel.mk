kernel_test.sources := tests/kernel/tasks.c

define kernel_test_program
$(call program,kernel_$1,tests/kernel/$1.c)
kernel_$1.uses += kernel kernel_test
$(call test,kernel_$1,$(HOSTS) $(EMULATED))
endef

$(foreach name,scheduling sharing,$(eval $(call kernel_test_program,$(name))))
