add_executable(gather-bw gather_bw.cpp ../../exec/programs/endpoint.cpp)
hcasim_unite(gather-bw)
target_include_directories(gather-bw PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gather-bw PRIVATE PkgConfig::ibverbs)
