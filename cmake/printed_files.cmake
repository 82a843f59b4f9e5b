# Installs what `hcasim ARGUMENT...` prints as share/PATH.
function(hcasim_install_printed path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH folder)
  set(printed ${CMAKE_CURRENT_BINARY_DIR}/printed)
  file(MAKE_DIRECTORY ${printed})
  add_custom_command(TARGET hcasim POST_BUILD COMMAND hcasim ${ARGN} > ${printed}/${name} VERBATIM)
  install(FILES ${printed}/${name} DESTINATION share/${folder})
endfunction()

hcasim_install_printed(man/man1/hcasim.1 manual)
hcasim_install_printed(bash-completion/completions/hcasim completion)
hcasim_install_printed(hcasim/schemas/scenario.json schema scenario)
hcasim_install_printed(hcasim/schemas/profile.json schema profile)
