# What a user's simulator loads. It holds none of the model, and exports only its C functions. A
# simulator may bring an old libstdc++, so it has its own.
file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(hcasim_bench SHARED ${sources} ../transactor/messages.cpp)
set_target_properties(hcasim_bench PROPERTIES UNITY_BUILD ${HCASIM_UNITY})
target_include_directories(hcasim_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hcasim_bench PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
target_link_options(hcasim_bench PRIVATE LINKER:--version-script=${exports})
set_target_properties(hcasim_bench PROPERTIES LINK_DEPENDS ${exports})
if(NOT HCASIM_SANITIZE)
  target_link_options(hcasim_bench PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,-z,defs)
endif()

install(TARGETS hcasim_bench LIBRARY DESTINATION lib)
install(FILES hcasim_bench.h hcasim_bench_pkg.sv hcasim_bench.py DESTINATION share/hcasim_rtl/bench)
