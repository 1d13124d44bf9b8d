# Defines the snug:: targets from the sources two folders up. docs/integrating.md lists them.
if(TARGET snug::snug)
    return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)
enable_language(C)
include("${CMAKE_CURRENT_LIST_DIR}/declarations.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernels.cmake")

option(SNUG_CHECKED "Name each misuse of the heap; slower, with larger objects" OFF)
option(SNUG_WIPE "Overwrite the memory that objects give up" OFF)
set(SNUG_STRESS "" CACHE STRING "With SNUG_CHECKED, move every object at each Nth allocation")
set(SNUG_MARK_STACK_DEPTH "" CACHE STRING "Entries of the mark stack, if not the default")

include("${CMAKE_CURRENT_LIST_DIR}/compiler_flags.cmake")

# Names `target` for users. Unlike an alias, an imported target may be linked to a library that the
# user installs with install(EXPORT).
function(snug_publish name target)
    add_library(snug::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(snug::${name} INTERFACE ${target})
endfunction()

# What the heap and all code that uses it are compiled with.
function(snug_add_settings root)
    add_library(snug_settings INTERFACE)
    # As system folders these are searched last, so they hide no board.h of the project's.
    target_include_directories(snug_settings SYSTEM INTERFACE "${root}/gc" "${root}/arch")
    target_compile_definitions(snug_settings INTERFACE
        $<$<BOOL:${SNUG_CHECKED}>:SNUG_CHECKED=1>
        $<$<BOOL:${SNUG_WIPE}>:SNUG_WIPE=1>
        $<$<BOOL:${SNUG_STRESS}>:SNUG_STRESS=$<IF:$<STREQUAL:${SNUG_STRESS},ON>,1,${SNUG_STRESS}>>
        $<$<BOOL:${SNUG_MARK_STACK_DEPTH}>:SNUG_MARK_STACK_DEPTH=${SNUG_MARK_STACK_DEPTH}>)
    snug_add_compiler_flags("${root}")
endfunction()

# A source that replaces functions of the C library. Its object goes on the program's own link
# line, since from an archive the linker might take the C library's first.
function(snug_add_override user name source)
    add_library(${name} OBJECT EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${name} PRIVATE snug_settings)
    target_compile_features(${name} PRIVATE c_std_11)
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections -fno-lto)
    set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_libraries(${user} INTERFACE ${name} $<TARGET_OBJECTS:${name}>)
endfunction()

function(snug_add_part name)
    add_library(snug_${name} INTERFACE)
    snug_publish(${name} snug_${name})
    target_link_libraries(snug_${name} INTERFACE snug)
endfunction()

function(snug_add_targets)
    get_filename_component(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." ABSOLUTE)
    snug_add_settings("${root}")

    # Every port but the compiler's own compiles to nothing.
    file(GLOB sources CONFIGURE_DEPENDS "${root}/gc/*.c" "${root}/arch/*/heap_port.c")
    add_library(snug STATIC EXCLUDE_FROM_ALL ${sources} "${root}/arch/linker_symbols.c")
    snug_publish(snug snug)
    target_link_libraries(snug PUBLIC snug_settings $<$<PLATFORM_ID:Linux>:pthread>)
    # Private, since a project in C++ alone has no C compiler in scope to ask for it.
    target_compile_features(snug PRIVATE c_std_11)
    target_compile_options(snug PRIVATE -ffreestanding -ffunction-sections -fdata-sections
        $<$<BOOL:${SNUG_CHECKED}>:-fno-sanitize=address>)
    snug_add_override(snug snug_whole_words "${root}/arch/whole_words.c")

    snug_add_part(malloc)
    snug_add_override(snug_malloc snug_malloc_object "${root}/arch/libc/malloc.c")

    foreach(library newlib picolibc)
        snug_add_part(${library}_locks)
        snug_add_override(snug_${library}_locks snug_${library}_object "${root}/arch/libc/locks.c")
        target_link_options(snug_${library}_locks INTERFACE
            "LINKER:@${root}/arch/libc/${library}.wrap")
    endforeach()

    snug_add_kernels("${root}")
endfunction()

snug_add_targets()
cmake_policy(POP)
