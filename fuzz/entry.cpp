#include "target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    falconet::fuzz::fuzz_input({reinterpret_cast<const char*>(bytes), size});
  } catch (const falconet::Error&) {  // NOLINT(bugprone-empty-catch)
    // Rejecting the input with an Error is correct behavior.
  }
  return 0;
}
