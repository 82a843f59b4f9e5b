# hcasim::hcasim, for users' own programs. They include this folder's headers as <hcasim/...>.
add_library(hcasim_library STATIC profiles.cpp simulated_pair.cpp)
add_library(hcasim::hcasim ALIAS hcasim_library)
set_target_properties(hcasim_library PROPERTIES EXPORT_NAME hcasim)
hcasim_unite(hcasim_library)
target_link_libraries(hcasim_library PUBLIC hcasim::runner)

set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/hcasim SYMBOLIC)
target_include_directories(hcasim_library PUBLIC $<BUILD_INTERFACE:${headers}>)

# A user's program does not lie beside the shipped profiles, as the command does.
target_compile_definitions(hcasim_library INTERFACE
  $<BUILD_INTERFACE:HCASIM_DATA_DIR="${PROJECT_SOURCE_DIR}/configs">
  $<INSTALL_INTERFACE:HCASIM_DATA_DIR="$<INSTALL_PREFIX>/share/hcasim">)
target_compile_definitions(hcasim_library PRIVATE HCASIM_DATA_DIR="")
