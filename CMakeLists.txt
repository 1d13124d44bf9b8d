# Snug's heap for CMake projects: add_subdirectory, FetchContent or find_package, and then
# target_link_libraries(firmware PRIVATE snug::snug). docs/integrating.md has the rest.
cmake_minimum_required(VERSION 3.21)

file(STRINGS gc/snug.h snug_version REGEX "^#define SNUG_VERSION ")
string(REGEX MATCH "[0-9.]+" snug_version "${snug_version}")
project(snug VERSION ${snug_version} LANGUAGES C)

include(tools/cmake/targets.cmake)

# Sources are installed, not a library, so that one installation serves every processor.
if(PROJECT_IS_TOP_LEVEL)
    include(CMakePackageConfigHelpers)
    write_basic_package_version_file(snug-config-version.cmake
        COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
    install(DIRECTORY arch gc kernel DESTINATION share/snug)
    install(DIRECTORY tools/heapview DESTINATION share/snug/tools PATTERN __pycache__ EXCLUDE)
    install(PROGRAMS tools/snug_report.py tools/snug_gdb.py DESTINATION share/snug/tools)
    install(DIRECTORY tools/cmake tools/keep_live DESTINATION share/snug/tools
        USE_SOURCE_PERMISSIONS PATTERN snug-config.cmake EXCLUDE)
    install(DIRECTORY tools/declare DESTINATION share/snug/tools PATTERN __pycache__ EXCLUDE)
    install(PROGRAMS tools/snug_declare.py DESTINATION share/snug/tools)
    install(FILES LICENSE tools/cmake/snug-config.cmake
        ${PROJECT_BINARY_DIR}/snug-config-version.cmake DESTINATION share/snug)
endif()
