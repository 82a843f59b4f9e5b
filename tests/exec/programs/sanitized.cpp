// Built with AddressSanitizer whatever the rest is built with.

#include "tests/exec/programs/endpoint.hpp"

int main(int argc, char** /*argv*/) {
  hcasim::programs::Couple couple;
  if (!couple.carries(1)) return 1;
  // With an argument, it shows that the sanitizer still works.
  return argc > 1 ? *couple.a.memory.end() : 0;
}
