# hcasim::hcasim, for users' own programs. Its headers, in include/, are the ones that are meant to last.
add_library(hcasim_library STATIC profiles.cpp simulated_pair.cpp)
add_library(hcasim::hcasim ALIAS hcasim_library)
set_target_properties(hcasim_library PROPERTIES EXPORT_NAME hcasim)
hcasim_unite(hcasim_library)
target_include_directories(hcasim_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A user's sc_main makes adapters and drivers by itself.
target_link_libraries(hcasim_library PUBLIC hcasim::model hcasim::driver_shim PRIVATE hcasim::testbed)

# A user's program does not lie beside the shipped profiles, as the command does.
target_compile_definitions(hcasim_library INTERFACE
  $<BUILD_INTERFACE:HCASIM_DATA_DIR="${PROJECT_SOURCE_DIR}/configs">
  $<INSTALL_INTERFACE:HCASIM_DATA_DIR="$<INSTALL_PREFIX>/share/hcasim">)
target_compile_definitions(hcasim_library PRIVATE HCASIM_DATA_DIR="")

# For a plugin of the command: <hcasim/policies.hpp>, and no code.
add_library(hcasim_policies INTERFACE)
hcasim_publish(policies)
target_compile_features(hcasim_policies INTERFACE cxx_std_20)
target_include_directories(hcasim_policies INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  "$<BUILD_INTERFACE:$<TARGET_PROPERTY:hcasim_model,INTERFACE_INCLUDE_DIRECTORIES>>"
  "$<BUILD_INTERFACE:$<TARGET_PROPERTY:hcasim_firmware_if,INTERFACE_INCLUDE_DIRECTORIES>>"
  $<INSTALL_INTERFACE:include>)
