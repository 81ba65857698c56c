# A standalone project that uses Falconet: the installed package, or with -DFALCONET_URL=... the
# source at a git URL. `./run examples` builds and runs it.
cmake_minimum_required(VERSION 4.4)
project(falconet_examples LANGUAGES CXX)

if(FALCONET_URL)
  set(FALCONET_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(falconet GIT_REPOSITORY ${FALCONET_URL} GIT_TAG ${FALCONET_TAG})
  FetchContent_MakeAvailable(falconet)
else()
  find_package(falconet 0.1 REQUIRED)
endif()

foreach(name autograd custom_op classifier attention custom_detector rcnn_proposals custom_data
             training inference)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE falconet::falconet)
endforeach()

# Each example checks its own outcome, and fails if it is wrong.
enable_testing()
add_test(NAME autograd COMMAND autograd)
add_test(NAME custom_op COMMAND custom_op)
add_test(NAME classifier COMMAND classifier)
add_test(NAME attention COMMAND attention)
add_test(NAME remove_output COMMAND ${CMAKE_COMMAND} -E rm -rf out)
add_test(NAME custom_detector COMMAND custom_detector out/centers)
add_test(NAME rcnn_proposals COMMAND rcnn_proposals out/rcnn)
add_test(NAME custom_data COMMAND custom_data out/data)
add_test(NAME training COMMAND training out/data/shapes.json out/yolo)
add_test(NAME inference COMMAND inference out/yolo/best.safetensors)

# custom_data writes the dataset for training, which writes the model for inference.
set_tests_properties(remove_output PROPERTIES FIXTURES_SETUP output_directory)
set_tests_properties(custom_detector rcnn_proposals PROPERTIES FIXTURES_REQUIRED output_directory)
set_tests_properties(custom_data PROPERTIES FIXTURES_REQUIRED output_directory FIXTURES_SETUP dataset)
set_tests_properties(training PROPERTIES FIXTURES_REQUIRED dataset FIXTURES_SETUP model)
set_tests_properties(inference PROPERTIES FIXTURES_REQUIRED model)
