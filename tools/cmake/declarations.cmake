# snug_check_declarations(TARGET [QUIET]) runs tools/snug_declare.py after each link of TARGET.
# docs/types.md describes it.

# Sets SNUG_PYTHON to a Python that has pyelftools. That may be the system's, and not the first.
function(snug_find_python)
    foreach(python ${SNUG_PYTHON} ${Python3_EXECUTABLE} python3 /usr/bin/python3 python)
        execute_process(COMMAND "${python}" -c "import elftools"
            RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
        if(status EQUAL 0)
            set(SNUG_PYTHON "${python}" PARENT_SCOPE)
            return()
        endif()
    endforeach()
    message(FATAL_ERROR "snug_check_declarations needs a Python with pyelftools. Install "
        "python3-pyelftools or run `pip install pyelftools`, or name that Python in SNUG_PYTHON.")
endfunction()

function(snug_check_declarations target)
    if(NOT "${ARGN}" MATCHES "^(QUIET)?$")
        message(FATAL_ERROR "snug_check_declarations takes one target, and then only QUIET")
    endif()
    string(REPLACE QUIET --quiet options "${ARGN}")
    snug_find_python()
    # Debug information takes no flash, so a release build gets it too.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-g>)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
        COMMAND "${SNUG_PYTHON}" -B "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../snug_declare.py"
            ${options} "$<TARGET_FILE:${target}>")
endfunction()
