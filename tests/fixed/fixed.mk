$(call program,fixed_blocks,tests/fixed/blocks.c)
$(call test,fixed_blocks,$(HOSTS) mps2-an385 virt)

$(call program,fixed_random,tests/fixed/random.c)
fixed_random.cflags = $(if $(filter microbit,$(board)),-DHEAP_BYTES=6144) \
    -DSTEPS=$(if $(filter host,$(arch)),$(if $(configs),2000,10000),$(if $(configs),300,2000))
$(call test,fixed_random,$(HOSTS) microbit mps2-an385 virt)

$(call test,fixed_random,host32 mps2-an385,checked)
