find_package(doctest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(falconet_tests ${test_sources})
target_include_directories(falconet_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(falconet_tests
  PRIVATE falconet doctest::doctest nlohmann_json::nlohmann_json JPEG::JPEG TIFF::TIFF PkgConfig::stb
          PkgConfig::webp)
# The tests' own code needs no optimization, and compiles three times as fast without.
target_compile_options(falconet_tests PRIVATE -O0)
target_precompile_headers(falconet_tests PRIVATE ${common_headers})
compile_by_directory(falconet_tests)
set_property(SOURCE main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_definitions(falconet_tests PRIVATE FALCONET_SOURCE="${PROJECT_SOURCE_DIR}"
                                                  FALCONET_PROGRAM="$<TARGET_FILE:falconet_cli>")
# ONNX's checker validates each export.
target_compile_definitions(falconet_tests PRIVATE FALCONET_ONNX=$<BOOL:${FALCONET_ONNX}>)
if(FALCONET_ONNX)
  find_library(ONNX_LIBRARY onnx REQUIRED)
  target_compile_definitions(falconet_tests PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
  target_link_libraries(falconet_tests PRIVATE ${ONNX_LIBRARY})
endif()
# Without Open MPI, the tests of several processes are skipped.
set(mpirun "")
if(FALCONET_MPI)
  pkg_get_variable(ompi_prefix ompi-c prefix)
  find_program(mpirun_path NAMES mpirun.openmpi mpirun HINTS ${ompi_prefix}/bin REQUIRED)
  set(mpirun ${mpirun_path})
endif()
target_compile_definitions(falconet_tests PRIVATE FALCONET_MPIRUN="${mpirun}")
add_dependencies(falconet_tests falconet_cli)

foreach(directory core layers models data train cli regression)
  add_test(NAME ${directory} COMMAND falconet_tests --source-file=*tests/${directory}/*)
  set_tests_properties(${directory} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
add_test(NAME gradcheck COMMAND falconet_cli gradcheck)
# An empty RPATH entry would load libraries from the current directory.
add_test(NAME rpath COMMAND ${CMAKE_READELF} --dynamic $<TARGET_FILE:falconet_cli>)
set_tests_properties(rpath PROPERTIES FAIL_REGULAR_EXPRESSION "path: .:|::|:]")
# The longest start first, so that the others run beside them.
set_tests_properties(train cli PROPERTIES COST 100)
