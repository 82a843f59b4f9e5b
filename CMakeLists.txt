cmake_minimum_required(VERSION 3.25)
project(hcasim VERSION 0.1.0 LANGUAGES CXX)

option(HCASIM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HCASIM_UNITY "Compile each folder as one unit: faster to build, and faster to run" ON)
option(HCASIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# In a unity build, GCC takes every source file for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# GCC warns of things that are not there once a sanitizer has changed the code.
if(PROJECT_IS_TOP_LEVEL AND NOT HCASIM_SANITIZE)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()
if(HCASIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(tsl-robin-map REQUIRED)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(ibverbs REQUIRED IMPORTED_TARGET libibverbs)
# Debian builds SystemC as C++17, and its headers check that at link time.
target_compile_definitions(PkgConfig::systemc INTERFACE SC_CPLUSPLUS=201703L)

# Compiles a target's sources in one unit for each subfolder, which reads the large headers once and
# not for every file. Sources that match TOGETHER form one unit, so that they inline into each
# other; those that match APART are left alone.
function(hcasim_unite target)
  cmake_parse_arguments(PARSE_ARGV 1 unite "" "TOGETHER;APART" "")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HCASIM_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path)
    cmake_path(GET path PARENT_PATH group)
    if(unite_TOGETHER AND path MATCHES "${unite_TOGETHER}")
      set(group together)
    endif()
    if(NOT (unite_APART AND path MATCHES "${unite_APART}"))
      string(MAKE_C_IDENTIFIER "in_${group}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Makes the current folder a library, hcasim::<folder>. Its headers are reached through a private
# directory that holds only this folder, so a layer can include just the layers that it links.
function(hcasim_layer)
  cmake_parse_arguments(PARSE_ARGV 0 layer "" "TOGETHER;APART" EXCLUDE)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(pattern IN LISTS layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_library(hcasim_${name} STATIC ${sources})
  add_library(hcasim::${name} ALIAS hcasim_${name})
  hcasim_unite(hcasim_${name} TOGETHER "${layer_TOGETHER}" APART "${layer_APART}")
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  target_include_directories(hcasim_${name} PUBLIC $<BUILD_INTERFACE:${headers}>)
  target_compile_features(hcasim_${name} PUBLIC cxx_std_20)
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
add_subdirectory(firmware_if)
add_subdirectory(model)
add_subdirectory(rtl_bridge)
add_subdirectory(driver_shim)
add_subdirectory(runner)

# The command finds its data at ../share/hcasim, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/hcasim SYMBOLIC)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  include(cmake/debian.cmake)
else()
  # A project that fetches this one builds only what it links.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

if(HCASIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
