# Gives the flags of gc/flags.mk to all that the project compiles, since any library may be handed
# heap pointers. A target opts out by setting its property SNUG_COMPILER_FLAGS to OFF.

# Appends to `flags` the words of `variable` in gc/flags.mk, for files that meet `condition`.
function(snug_append_flags root variable condition)
    file(STRINGS "${root}/gc/flags.mk" words REGEX "^${variable} :?= -")
    string(REGEX MATCHALL " -[^ ]+" words "${words}")
    list(TRANSFORM words STRIP)
    string(REPLACE "$(SNUG_PLUGIN)" "${plugin}" words "${words}")
    list(TRANSFORM words REPLACE ".+" "$<${condition}:\\0>")
    set(flags ${flags} ${words} PARENT_SCOPE)
endfunction()

function(snug_build_plugin root clang)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
        "${root}/tools/keep_live/keep_live.cpp")
    execute_process(
        COMMAND sh "${root}/tools/keep_live/build" "${clang}" "${CMAKE_BINARY_DIR}/snug_plugin"
        OUTPUT_VARIABLE built OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(plugin "${built}" PARENT_SCOPE)
endfunction()

function(snug_spread_flags folder)
    get_property(flags GLOBAL PROPERTY SNUG_FLAGS)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_property(type TARGET ${target} PROPERTY TYPE)
        get_property(wanted TARGET ${target} PROPERTY SNUG_COMPILER_FLAGS)
        if(type MATCHES "INTERFACE|UTILITY" OR (NOT "${wanted}" STREQUAL "" AND NOT wanted))
            continue()
        endif()
        target_compile_options(${target} PRIVATE ${flags})
        # The Pico SDK would wrap memcpy, in place of arch/whole_words.c.
        if(type STREQUAL "EXECUTABLE" AND TARGET pico_mem_ops)
            set_property(TARGET ${target} PROPERTY PICO_TARGET_MEM_OPS_IMPL pico_mem_ops_compiler)
        endif()
    endforeach()

    get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(below IN LISTS folders)
        snug_spread_flags("${below}")
    endforeach()
endfunction()

function(snug_add_compiler_flags root)
    if(NOT CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$")
        message(FATAL_ERROR "Snug needs GCC or Clang, and this is ${CMAKE_C_COMPILER_ID}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/gc/flags.mk")

    set(flags "")
    foreach(language C CXX)
        set(gcc "$<COMPILE_LANG_AND_ID:${language},GNU>")
        snug_append_flags("${root}" SNUG_CFLAGS_gcc "${gcc}")
        snug_append_flags("${root}" SNUG_CFLAGS_gcc14
            "$<AND:${gcc},$<VERSION_GREATER_EQUAL:$<${language}_COMPILER_VERSION>,14>>")
        # C++ may not be enabled yet, and then takes the plugin of the C compiler.
        if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
            snug_build_plugin("${root}" "${CMAKE_${language}_COMPILER}")
        endif()
        if(plugin)
            snug_append_flags("${root}" SNUG_CFLAGS_clang "$<COMPILE_LANG_AND_ID:${language},Clang>")
        endif()
    endforeach()

    target_compile_options(snug_settings INTERFACE ${flags})
    set_property(GLOBAL PROPERTY SNUG_FLAGS ${flags})
    # By the end of the top folder, every target exists.
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL snug_spread_flags "${CMAKE_SOURCE_DIR}")
endfunction()
