cmake_minimum_required(VERSION 4.4)
project(falconet VERSION 0.1.0 LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Falconet needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name another in CXX, and delete ${CMAKE_BINARY_DIR}, which remembers this one.")
endif()

option(FALCONET_PROGRAM "Build the falconet program" ${PROJECT_IS_TOP_LEVEL})
option(FALCONET_TESTS "Build the tests and the benchmark tools" ${PROJECT_IS_TOP_LEVEL})
option(FALCONET_MPI "Train on several machines, if Open MPI is found" ON)
option(FALCONET_ONNX "Export to ONNX, if its protobuf library is found" ON)
option(FALCONET_WERROR "Treat compiler warnings as errors" OFF)
option(FALCONET_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/flags.cmake)
include(cmake/units.cmake)
if(FALCONET_WERROR)
  add_compile_options(-Werror)
endif()
if(FALCONET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)

# Headers sit beside their sources and are included as <falconet/DIRECTORY/NAME.h>, through links.
set(directories core layers models data train)
set(include_root ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_root}/falconet)
foreach(entry ${directories} falconet.h)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${include_root}/falconet/${entry} SYMBOLIC)
endforeach()

# Cold directories have no inner loop of training or inference. They compile at -O1, which takes
# two thirds of the time.
find_sources(cold_sources core/base layers/export layers/modules models/backbones data/datasets
             data/formats data/predictions data/visualization train/checkpoint train/distributed
             train/engine train/evaluation train/export train/inference train/report train/tools)
find_sources(hot_sources ${directories})
list(REMOVE_ITEM hot_sources ${cold_sources})
# These compile file by file: Highway includes a kernel's source once per instruction set, and
# simdjson's pragmas would change the options of the files after it.
find_sources(separate_sources core/kernels data/io/json)
set_property(SOURCE ${separate_sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

add_library(falconet STATIC ${hot_sources})
add_library(falconet::falconet ALIAS falconet)
# A target of its own, since a precompiled header serves only one level of optimization.
add_library(falconet_cold OBJECT ${cold_sources})
target_compile_options(falconet_cold PRIVATE $<$<CONFIG:Release>:-O1>)
set(common_headers <algorithm> <cmath> <filesystem> <functional> <map> <memory> <optional> <ranges> <span>
                   <vector> <fmt/format.h>)
foreach(target falconet falconet_cold)
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  # A parent project that names no build type should not get an engine that is many times slower.
  target_compile_options(${target} PRIVATE $<$<STREQUAL:$<CONFIG>,>:-O3>)
  target_link_libraries(${target}
    PUBLIC fmt::fmt
    PRIVATE OpenSSL::Crypto
    PRIVATE hwy::hwy nlohmann_json::nlohmann_json pugixml::pugixml simdjson::simdjson TBB::tbb yaml-cpp
            CURL::libcurl JPEG::JPEG TIFF::TIFF PkgConfig::exif PkgConfig::openblas PkgConfig::stb
            PkgConfig::utf8proc PkgConfig::webp)
  target_compile_definitions(${target} PRIVATE ${highway_definitions})
  target_precompile_headers(${target} PRIVATE ${common_headers})
  compile_by_directory(${target})
endforeach()
target_sources(falconet PRIVATE $<TARGET_OBJECTS:falconet_cold>)
include(cmake/optional.cmake)

if(FALCONET_PROGRAM OR FALCONET_TESTS)
  find_package(CLI11 REQUIRED)
  file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(falconet_cli ${cli_sources})
  set_target_properties(falconet_cli PROPERTIES OUTPUT_NAME falconet)
  target_link_libraries(falconet_cli PRIVATE falconet CLI11::CLI11 nlohmann_json::nlohmann_json)
  target_compile_definitions(falconet_cli PRIVATE FALCONET_VERSION="${PROJECT_VERSION}")
  # It only parses and prints.
  target_compile_options(falconet_cli PRIVATE -O0)
  compile_by_directory(falconet_cli)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/install.cmake)
  endif()
endif()

if(FALCONET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  file(GLOB driver_sources CONFIGURE_DEPENDS bench/driver/*.cpp)
  add_executable(falconet_driver EXCLUDE_FROM_ALL ${driver_sources})
  target_link_libraries(falconet_driver PRIVATE falconet)

  file(GLOB figure_sources CONFIGURE_DEPENDS docs/guide/figures/*.cpp)
  add_executable(falconet_figures EXCLUDE_FROM_ALL ${figure_sources})
  # examples/ is a project of its own. This only tells editors and clang-tidy how its files compile.
  file(GLOB example_sources CONFIGURE_DEPENDS examples/*.cpp)
  add_library(falconet_examples OBJECT EXCLUDE_FROM_ALL ${example_sources})
  foreach(target falconet_figures falconet_examples)
    target_link_libraries(${target} PRIVATE falconet)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
  target_precompile_headers(falconet_figures PRIVATE <falconet/falconet.h>)
  compile_by_directory(falconet_driver)
  compile_by_directory(falconet_figures)
  set_target_properties(falconet_examples PROPERTIES UNITY_BUILD OFF)
  target_precompile_headers(falconet_examples REUSE_FROM falconet_figures)
endif()
