#include "falconet/core/tensor/safetensors.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

using namespace std::string_literals;

std::string encode_safetensors(const std::string& header, const std::string& data) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + data;
}

TEST_CASE("read_safetensors decodes F16, BF16 and metadata") {
  const TemporaryDirectory directory;
  const TensorFile file = read_safetensors(directory.write(
      "a", encode_safetensors(
               R"({"h":{"dtype":"F16","shape":[3],"data_offsets":[0,6]},)"
               R"("b":{"dtype":"BF16","shape":[],"data_offsets":[6,8]},"__metadata__":{"k":"v"}})",
               "\x00\x3C\x00\xC1\x01\x00\x20\x40"s)));
  CHECK(file.tensors.at("h").values() == std::vector<double>{1, -2.5, 0x1p-24});
  CHECK(file.tensors.at("b").item() == 2.5);
  CHECK(file.metadata.at("k") == "v");
}

TEST_CASE("safetensors files round-trip, and errors for corrupt files name the file") {
  const TemporaryDirectory directory;
  Random random(1);
  const TensorFile file{{{"a", Tensor::normal({2, 3}, 1, random).view({3, 2}, {1, 3})},
                         {"b", Tensor::normal({2}, 1, random, DType::float64)},
                         {"empty", Tensor::zeros({0, 4})}}};
  write_safetensors(directory / "complete", file);
  for (const auto& [name, tensor] : read_safetensors(directory / "complete").tensors) {
    CHECK(tensor.shape() == file.tensors.at(name).shape());
    CHECK(tensor.values() == file.tensors.at(name).values());
  }

  const std::string bytes = read_file(directory / "complete");
  for (size_t length = 0; length < bytes.size(); length += 7) {
    CHECK_ERROR(read_safetensors(directory.write("truncated", bytes.substr(0, length))),
                "truncated: not a valid");
  }
  for (int trial = 0; trial < 200; ++trial) {
    std::string corrupted = bytes;
    corrupted[random.below(std::ssize(bytes))] = "0123456789-[]{}\",e"[random.below(18)];
    const std::string message =
        get_error_message([&] { read_safetensors(directory.write("corrupted", corrupted)); });
    CHECK((message.empty() || message.contains("corrupted: not a valid")));
  }
  const std::string oversized_header =
      R"({"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})";
  CHECK_ERROR(read_safetensors(directory.write("huge", encode_safetensors(oversized_header, ""))),
              "but it has 0");
}

}  // namespace
}  // namespace falconet
