# Snug as a Zephyr module. docs/freertos.md says how to add it.
if(NOT CONFIG_SNUG)
    return()
endif()
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

# Such a heap takes the RAM that the image leaves, which Snug either wants or does not scan.
if((CONFIG_NEWLIB_LIBC AND NOT CONFIG_SNUG_MALLOC) OR CONFIG_COMMON_LIBC_MALLOC_ARENA_SIZE LESS 0)
    message(FATAL_ERROR "Snug cannot share RAM with the C library's own heap. Set "
        "CONFIG_SNUG_MALLOC, and leave CONFIG_COMMON_LIBC_MALLOC_ARENA_SIZE at 0.")
endif()

add_library(snug_settings INTERFACE)
include("${root}/tools/cmake/compiler_flags.cmake")
snug_add_compiler_flags("${root}")
zephyr_system_include_directories("${root}/gc" "${root}/arch")
zephyr_compile_definitions_ifdef(CONFIG_SNUG_CHECKED SNUG_CHECKED=1)
zephyr_compile_definitions_ifdef(CONFIG_SNUG_WIPE SNUG_WIPE=1)
zephyr_linker_sources(RODATA sections.ld)

zephyr_library_named(snug)
file(GLOB heap_sources CONFIGURE_DEPENDS "${root}/gc/*.c")
zephyr_library_sources(${heap_sources} "${root}/arch/cortex-m/heap_port.c"
    "${root}/arch/whole_words.c" snug_zephyr.c layout.c allocators.c)
zephyr_library_compile_options(-std=gnu11)
if("${KERNEL_VERSION_MAJOR}.${KERNEL_VERSION_MINOR}" VERSION_LESS 3.4)
    zephyr_library_compile_definitions(SNUG_ZEPHYR_INIT_HAS_DEVICE)
endif()

set(wrapped "")
if(CONFIG_SNUG_K_MALLOC)
    list(APPEND wrapped k_malloc k_calloc k_realloc k_aligned_alloc k_free)
endif()
if(CONFIG_SNUG_MALLOC AND CONFIG_NEWLIB_LIBC)
    zephyr_library_sources("${root}/arch/libc/malloc.c")
elseif(CONFIG_SNUG_MALLOC)
    list(APPEND wrapped malloc calloc realloc reallocarray aligned_alloc memalign free)
endif()
# The minimal C library has these in one file with the rest of string.h. whole_words.c defines
# their wrappers, and its own names step aside.
if(CONFIG_MINIMAL_LIBC)
    list(APPEND wrapped memcpy memmove memset)
    set_source_files_properties("${root}/arch/whole_words.c" PROPERTIES
        COMPILE_DEFINITIONS SNUG_WRAPS_WHOLE_WORDS)
endif()
foreach(name IN LISTS wrapped)
    zephyr_link_libraries(-Wl,--wrap=${name})
endforeach()
