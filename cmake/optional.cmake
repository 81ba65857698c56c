# Open MPI and ONNX are optional. The library compiles with FALCONET_MPI and FALCONET_ONNX defined
# as 1 or 0.
if(FALCONET_MPI AND ompi_FOUND)
  target_compile_definitions(falconet_cold PRIVATE OMPI_SKIP_MPICXX)
  target_include_directories(falconet_cold SYSTEM PRIVATE ${ompi_INCLUDE_DIRS})
  target_link_libraries(falconet INTERFACE $<LINK_ONLY:PkgConfig::ompi>)
else()
  message(STATUS "Falconet: without Open MPI, distributed training is unavailable")
  set(FALCONET_MPI OFF)
endif()

if(FALCONET_ONNX AND protobuf_FOUND AND ONNX_PROTO_LIBRARY AND ONNX_INCLUDE_DIR)
  target_compile_definitions(falconet_cold PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
  target_include_directories(falconet_cold SYSTEM PRIVATE ${ONNX_INCLUDE_DIR} ${protobuf_INCLUDE_DIRS})
  target_link_libraries(falconet INTERFACE ${ONNX_PROTO_LIBRARY} $<LINK_ONLY:PkgConfig::protobuf>)
else()
  message(STATUS "Falconet: without ONNX and protobuf, models cannot be exported to ONNX")
  set(FALCONET_ONNX OFF)
endif()

target_compile_definitions(falconet_cold PRIVATE FALCONET_MPI=$<BOOL:${FALCONET_MPI}>
                                                 FALCONET_ONNX=$<BOOL:${FALCONET_ONNX}>)
