# The engine's two lowest directories and their tests, against the Arm packages unpacked in ROOT.
cmake_minimum_required(VERSION 4.4)
project(kernel_tests LANGUAGES CXX)
file(REAL_PATH ../.. source)
include(${source}/cmake/flags.cmake)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/include/falconet SYMBOLIC)
file(GLOB_RECURSE engine CONFIGURE_DEPENDS ${source}/core/*.cpp ${source}/layers/*.cpp)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${source}/tests/main.cpp ${source}/tests/core/*.cpp ${source}/tests/layers/*.cpp)
set_source_files_properties(${engine} PROPERTIES COMPILE_OPTIONS -O3)

set(libraries ${ROOT}/usr/lib/aarch64-linux-gnu)
add_executable(kernel_tests ${engine} ${tests})
target_compile_options(kernel_tests PRIVATE -Werror)
target_compile_definitions(kernel_tests PRIVATE ${highway_definitions} FMT_SHARED FALCONET_SOURCE="${source}")
target_include_directories(kernel_tests PRIVATE ${PROJECT_BINARY_DIR}/include ${source})
target_include_directories(kernel_tests SYSTEM PRIVATE ${ROOT}/usr/include
                           ${ROOT}/usr/include/aarch64-linux-gnu/openblas-pthread)
target_link_directories(kernel_tests PRIVATE ${libraries} ${libraries}/openblas-pthread)
target_link_libraries(kernel_tests PRIVATE fmt hwy openblas tbb)
target_link_options(kernel_tests PRIVATE LINKER:-rpath-link,${libraries})  # OpenBLAS needs libgfortran.
