# The sources of a target below one top-level directory compile as one translation unit. Most of a
# file's compile time goes to templates that its neighbors also instantiate, so this more than
# halves a clean build.
# -DCMAKE_UNITY_BUILD=OFF compiles file by file.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

# Puts each source of `target` in the unity group of its directory below the current one.
function(compile_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX MATCH "[a-z]+" unit ${path})
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${unit})
  endforeach()
endfunction()

# Sets `variable` to the sources in and below the given directories.
function(find_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS ${patterns})
  return(PROPAGATE ${variable})
endfunction()
