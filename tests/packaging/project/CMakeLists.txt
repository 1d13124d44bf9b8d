# A user's project: firmware when cross-compiling, and otherwise a unit test of its logic.
cmake_minimum_required(VERSION 3.21)
project(sensor C)

if(SNUG_FOLDER)
    add_subdirectory(${SNUG_FOLDER} snug)
elseif(SNUG_URL)
    include(FetchContent)
    FetchContent_Declare(snug GIT_REPOSITORY ${SNUG_URL} GIT_TAG main)
    FetchContent_MakeAvailable(snug)
else()
    find_package(snug 0.1 REQUIRED)
endif()

add_library(logic STATIC logic.c)
target_link_libraries(logic PUBLIC snug::snug)

if(CMAKE_CROSSCOMPILING)
    add_executable(firmware.elf firmware.c startup.c)
    target_link_libraries(firmware.elf PRIVATE c logic ${SNUG_PARTS})
    target_link_options(firmware.elf PRIVATE
        -nostartfiles -T${PROJECT_SOURCE_DIR}/cube.ld LINKER:--gc-sections,-Map=firmware.map)
else()
    add_executable(logic_test logic_test.c)
    target_link_libraries(logic_test PRIVATE logic)
endif()
