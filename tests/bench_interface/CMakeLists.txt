hcasim_test_folder(LINK hcasim_bench ${CMAKE_DL_LIBS})
target_compile_definitions(bench_interface_test PRIVATE
                           HCASIM_CQE_WRITER="$<TARGET_PROPERTY:cqe_writer,HCASIM_RTL_BLOCK>")
add_dependencies(bench_interface_test cqe_writer)

# A simulator cannot load a sanitized library.
if(HCASIM_SANITIZE)
  return()
endif()
foreach(example dpi cocotb)
  add_test(NAME bench_interface.${example}_example
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_example.sh ${example}
                   ${PROJECT_BINARY_DIR}/tests/package/moved ${PROJECT_BINARY_DIR}/tools)
  set_tests_properties(bench_interface.${example}_example PROPERTIES
                       FIXTURES_REQUIRED installed SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
