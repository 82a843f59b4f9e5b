# Profile-guided optimisation with GCC: build with "collect", run cmake/train.sh, and build again in
# the same folder with "use". The libraries stay ordinary object code.
set(HCASIM_PROFILE "" CACHE STRING "The stage of a profile-guided build: collect or use")

if(HCASIM_PROFILE STREQUAL collect)
  set(options -fprofile-generate)
  # A run's process ends with _exit, and calls this first.
  target_link_options(hcasim PRIVATE -fprofile-generate LINKER:--undefined=__gcov_dump)
elseif(HCASIM_PROFILE STREQUAL use)
  # What the training has not reached is optimised as usual, and not for size.
  set(options -fprofile-use -fprofile-partial-training -Wno-missing-profile)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # GCC would copy payload with `rep movsq`, which is slower than libc.
    list(APPEND options -mstringop-strategy=libcall)
  endif()
elseif(HCASIM_PROFILE)
  message(FATAL_ERROR "HCASIM_PROFILE is '${HCASIM_PROFILE}', but must be collect, use or empty")
else()
  return()
endif()

# Those that a packet or a request passes through.
foreach(layer firmware_if model driver_shim testbed scenarios)
  target_compile_options(hcasim_${layer} PRIVATE ${options})
  # With a profile, GCC warns of paths that cannot be taken.
  set_target_properties(hcasim_${layer} PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
endforeach()
