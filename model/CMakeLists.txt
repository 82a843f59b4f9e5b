pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

hcasim_layer()
target_link_libraries(hcasim_model PUBLIC hcasim::firmware_if PkgConfig::systemc
                                   PRIVATE PkgConfig::isal)
