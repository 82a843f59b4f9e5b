hcasim_layer(EXCLUDE ^bench/ ^kit/)
target_link_libraries(hcasim_rtl_bridge PUBLIC hcasim::model PRIVATE ${CMAKE_DL_LIBS})
add_subdirectory(bench)

# The command finds the sources at ../share/hcasim_rtl, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/share/hcasim_rtl SYMBOLIC)
install(DIRECTORY blocks cmake kit DESTINATION share/hcasim_rtl USE_SOURCE_PERMISSIONS)

# The command does not wait for these: it Verilates a shipped block that is not here when asked to.
find_program(HCASIM_VERILATOR verilator)
if(HCASIM_VERILATOR)
  include(cmake/hcasim_rtl-config.cmake)
  foreach(block cqe_writer doorbell send_queue icrc_checker roce_responder)
    hcasim_add_rtl_block(${block} SOURCES blocks/${block}.sv
                         OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hcasim_rtl)
    install(FILES ${PROJECT_BINARY_DIR}/lib/hcasim_rtl/${block}.so DESTINATION lib/hcasim_rtl
            OPTIONAL)
  endforeach()
endif()
