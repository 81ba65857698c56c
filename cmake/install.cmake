# `cmake --install` and `cpack`: the program, the library, its headers, and its CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/falconet)

# The installed program finds its libraries where the build did, as in a conda environment.
# It is linked with that RPATH at once. Otherwise CMake pads the built program's RPATH with ":", and
# the loader searches the current directory for such an empty entry.
set_target_properties(falconet_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                              BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS falconet_cli)
install(TARGETS falconet EXPORT falconet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${directories} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/falconet
        FILES_MATCHING PATTERN *.h)
install(FILES falconet.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/falconet)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN figures EXCLUDE)

install(EXPORT falconet NAMESPACE falconet:: FILE falconet-targets.cmake DESTINATION ${package_directory})
configure_file(cmake/falconet-config.cmake.in package/falconet-config.cmake @ONLY)
write_basic_package_version_file(package/falconet-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/package/falconet-config.cmake
              ${PROJECT_BINARY_DIR}/package/falconet-config-version.cmake
        DESTINATION ${package_directory})

# The program's own needs are read from its binary. Building against the library needs the rest.
set(for_building
  pkg-config libcurl4-openssl-dev libexif-dev libfmt-dev libhwy-dev libjpeg-dev libopenblas-dev
  libpugixml-dev libsimdjson-dev libssl-dev libstb-dev libtbb-dev libtiff-dev libutf8proc-dev
  libwebp-dev libyaml-cpp-dev nlohmann-json3-dev)
if(FALCONET_MPI)
  list(APPEND for_building libopenmpi-dev)
endif()
if(FALCONET_ONNX)
  list(APPEND for_building libonnx-dev libprotobuf-dev)
endif()
list(JOIN for_building ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Falconet project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains detection, segmentation, pose and grasp models on a CPU")
set(CPACK_PACKAGE_DESCRIPTION "The falconet program, and its C++ library with headers and a CMake package.")
set(CPACK_STRIP_FILES ON)
include(CPack)
