# Debian's CMake files for ns-3 name a library that libns3-dev does not install, so its parts are
# looked up directly. Without it there is no benchmark.
find_path(NS3_INCLUDE_DIR ns3/simulator.h)
if(NS3_INCLUDE_DIR)
  add_executable(ns3-baseline ns3_baseline.cpp)
  target_include_directories(ns3-baseline SYSTEM PRIVATE ${NS3_INCLUDE_DIR})
  foreach(module point-to-point network core)
    find_library(NS3_LIB_${module} ns3-${module} REQUIRED)
    target_link_libraries(ns3-baseline PRIVATE ${NS3_LIB_${module}})
  endforeach()
endif()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
