# The command finds the rest from its own place (../share/hcasim, ../lib), so the layout is fixed
# and the prefix can be moved. runner/ and rtl_bridge/ install their own programs and data.
install(TARGETS hcasim_preload LIBRARY DESTINATION lib)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/hcasim)
install(DIRECTORY docs examples DESTINATION share/doc/hcasim USE_SOURCE_PERMISSIONS)

# What find_package(hcasim) needs.
get_property(layers GLOBAL PROPERTY hcasim_layers)
install(TARGETS ${layers} EXPORT hcasim
        ARCHIVE DESTINATION lib/hcasim COMPONENT development INCLUDES DESTINATION include/hcasim)
install(DIRECTORY firmware_if model rtl_bridge driver_shim runner
        DESTINATION include/hcasim COMPONENT development
        FILES_MATCHING PATTERN *.hpp REGEX "/(bench|blocks|cli|cmake|kit|library|page|preload)$" EXCLUDE)
install(TARGETS hcasim_library EXPORT hcasim
        ARCHIVE DESTINATION lib/hcasim COMPONENT development INCLUDES DESTINATION include)
install(DIRECTORY runner/library/include/ DESTINATION include COMPONENT development)
install(EXPORT hcasim NAMESPACE hcasim:: FILE hcasim-targets.cmake DESTINATION lib/cmake/hcasim
        COMPONENT development)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(hcasim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/hcasim-config.cmake ${PROJECT_BINARY_DIR}/hcasim-config-version.cmake
        DESTINATION lib/cmake/hcasim COMPONENT development)
