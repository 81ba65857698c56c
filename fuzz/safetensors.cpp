#include "falconet/core/tensor/safetensors.h"

#include "target.h"

namespace falconet::fuzz {
namespace {

void check_safetensors(std::string_view bytes) {
  Index element_count = 0;
  for (const auto& [name, tensor] : parse_safetensors(bytes).tensors)
    element_count += tensor.count();
  check_invariant(element_count >= 0 && element_count <= std::ssize(bytes) / 2);
}

}  // namespace

// Almost every mutation of the header invalidates its length prefix. An input that starts with "{"
// is therefore treated as a header, a newline and the data, and gets a correct prefix here.
void fuzz_input(std::string_view input) {
  if (!input.starts_with('{')) return check_safetensors(input);
  const std::uint64_t length = std::min(input.find('\n'), input.size());
  check_safetensors(
      std::string(reinterpret_cast<const char*>(&length), sizeof length).append(input));
}

}  // namespace falconet::fuzz
