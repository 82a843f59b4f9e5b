#pragma once

// Included ahead of Verilator's runtime, so that what a module prints and how it stops come to
// runtime.cpp.
#define VL_PRINTF hcasim_rtl_printf
#define VL_VPRINTF(format, arguments) vfprintf(stderr, format, arguments)
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

[[gnu::format(printf, 1, 2)]] void hcasim_rtl_printf(const char* format, ...);
