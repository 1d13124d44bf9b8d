# What find_package(snug) reads. The installed sources are built with the project's own compiler.
include("${CMAKE_CURRENT_LIST_DIR}/tools/cmake/targets.cmake")
