set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and a source that is scanned for them is left out of its unit.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Without errno and traps, and with `omp simd`, the compiler can vectorise plain loops.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                    -fno-trapping-math -fopenmp-simd)
# Sizeless SVE vectors cannot be held in arrays, and the other two add little to their neighbours.
set(highway_definitions
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
