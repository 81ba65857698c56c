# libFuzzer targets for the parsers. This is a separate project because it needs Clang. `fuzz/make`
# builds it, and `fuzz/run` runs the targets.
cmake_minimum_required(VERSION 4.4)
project(falconet_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(sanitizers address,undefined,float-cast-overflow)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,${sanitizers}
                    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -ffunction-sections -fdata-sections)
# The linker discards the functions that no target reaches, so their callees need not be compiled.
add_link_options(-fsanitize=fuzzer,${sanitizers} -Wl,--gc-sections,-z,start-stop-gc)

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
include(${root}/cmake/dependencies.cmake)
include(${root}/cmake/units.cmake)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${root} ${PROJECT_BINARY_DIR}/include/falconet SYMBOLIC)

# The directories of the parsers and of the code that they call.
set(directories core/autograd core/base core/runtime core/structures core/tensor data/datasets
                data/formats data/io data/masks data/rgbd)
list(TRANSFORM directories PREPEND ${root}/)
find_sources(sources ${directories})
add_library(parsers STATIC ${sources})
compile_by_directory(parsers)
target_sources(parsers PRIVATE dataset_target.cpp entry.cpp)
target_include_directories(parsers PUBLIC ${PROJECT_BINARY_DIR}/include)
target_link_libraries(parsers
  PUBLIC fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml simdjson::simdjson TBB::tbb yaml-cpp JPEG::JPEG
          TIFF::TIFF PkgConfig::exif PkgConfig::stb PkgConfig::utf8proc PkgConfig::webp)

# Each seed corpus seeds/NAME has a target NAME.cpp.
file(GLOB names RELATIVE ${PROJECT_SOURCE_DIR}/seeds CONFIGURE_DEPENDS seeds/*)
foreach(name ${names})
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE parsers)
endforeach()
