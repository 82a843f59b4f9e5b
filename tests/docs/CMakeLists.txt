# The pages are the same under the sanitizers, which would only make their commands slow.
if(HCASIM_SANITIZE)
  return()
endif()

add_test(NAME docs.links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_links.sh)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page README.md help ${pages})
  cmake_path(GET page STEM name)
  add_test(NAME docs.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_page.sh ${PROJECT_BINARY_DIR} ${page})
  set_tests_properties(docs.${name} PROPERTIES TIMEOUT 300)
endforeach()
# Their servers take the programs' default ports, and have a second to start.
set_tests_properties(docs.exec docs.direct-verbs docs.tools docs.help PROPERTIES RUN_SERIAL ON)
set_tests_properties(docs.README docs.simulated-time docs.rtl-peer
                     PROPERTIES RESOURCE_LOCK perftest_port)
