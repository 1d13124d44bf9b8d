$(call program,faults_tasks,tests/faults/tasks.c)
faults_tasks.uses += kernel kernel_test
$(call test,faults_tasks,mps2-an385 mps2-an386 virt)

$(call program,faults_gateway,$(gateway.sources) tests/faults/refuse.c)
faults_gateway.uses += kernel
faults_gateway.cflags := -include tests/faults/refuse.h -DGATEWAY_TURNOVER=1U
tests/faults/refuse.c.lint := host64
faults_gateway_image := $(call image,faults_gateway,host64,plain)
$(call script,faults_refuse_each,python3 tests/faults/refuse_each.py $(faults_gateway_image), \
    $(faults_gateway_image))
faults_refuse_each.timeout := 300
