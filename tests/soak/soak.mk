# $(call soak_program,NAME,SOURCE,ALLOCATIONS,PARTS)
soak_program = $(call program,$1,tests/soak/$2.c tests/soak/workload.c)$(eval \
    $1.cflags := -DALLOCATIONS=$3U)$(eval $1.uses += check $4)

$(call soak_program,soak_bare,bare,1000000)
$(call soak_program,soak_tasks,tasks,300000,kernel)
$(call test,soak_bare,$(HOSTS))
$(call test,soak_tasks,mps2-an385 mps2-an386 virt)

$(call soak_program,soak_roomy,tasks,300000,kernel)
soak_roomy.cflags += -DROOMY
$(call test,soak_roomy,mps2-an385 virt)

$(call soak_program,long_soak_bare,bare,1000000000)
$(call soak_program,long_soak_tasks,tasks,50000000,kernel)

$(call goal,soak,a billion allocations on the host$(comma) and 50 million across tasks on QEMU)
soak: $(call image,long_soak_bare,host64,plain) $(call image,long_soak_tasks,mps2-an385)
	$<
	$(call run,mps2-an385,$(lastword $^)) </dev/null
