# Parts for any program: Snug's malloc, and a C library that the kernel's tasks can share.
malloc.sources := arch/libc/malloc.c
libc_tasks.sources := arch/libc/locks.c kernel/libc/tasks.c
libc_tasks.ldflags = -Wl,@arch/libc/$(if $(filter picolibc,$(libc)),picolibc,newlib).wrap
float_formats = $(if $(filter nano,$(libc)),-u _printf_float -u _scanf_float)

PACKAGES += libstdc++-arm-none-eabi-newlib picolibc-arm-none-eabi
arch/libc/malloc.c.lint := mps2-an385 virt
arch/libc/locks.c.lint := mps2-an385 virt

$(call program,libc_malloc,tests/libc/malloc.c)
libc_malloc.uses += malloc
$(call test,libc_malloc,microbit virt)
$(call test,libc_malloc,mps2-an385,default newlib picolibc lto)

$(call program,libc_early,tests/libc/early.c)
libc_early.uses += malloc
$(call test,libc_early,mps2-an385)

$(call program,libc_hook,tests/libc/hook.c)
libc_hook.uses += malloc
$(call test,libc_hook,mps2-an385)

$(call program,libc_shared,tests/libc/tasks.c)
libc_shared.uses += malloc libc_tasks kernel
libc_shared.ldflags = $(float_formats) -Wl,--wrap=snug_board_put_text
$(call test,libc_shared,virt)
$(call test,libc_shared,mps2-an385,default newlib picolibc checked)

$(call program,libc_new,tests/libc/new.cpp)
libc_new.uses += malloc
libc_new.cflags := -fno-exceptions
libc_new.ldflags := -lstdc++
tests/libc/new.cpp.lint := host64
$(call test,libc_new,mps2-an385)

$(call script,libc_linking,python3 tests/libc/linking.py)
