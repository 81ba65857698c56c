#include "falconet/core/tensor/safetensors.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "falconet/core/runtime/parallel.h"

namespace falconet {
namespace {

using Json = nlohmann::json;
static_assert(std::endian::native == std::endian::little, "safetensors are little-endian");

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

/// A sign bit, five bits of exponent with a bias of 15, and ten of fraction.
float from_float16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

enum class Ownership { copied, borrowed };

template <class Stored, class T, class Convert = std::identity>
Tensor decode(const Shape& shape, std::string_view bytes, Convert convert = {},
              Ownership ownership = Ownership::copied) {
  double expected_bytes = sizeof(Stored);  // In floating point, since a corrupt shape may overflow.
  for (const Index size : shape) expected_bytes *= static_cast<double>(size);
  require(expected_bytes == static_cast<double>(bytes.size()),
          "shape {} needs {} bytes, but it has {}", shape, expected_bytes, bytes.size());
  if (ownership == Ownership::borrowed && !bytes.empty() &&
      std::bit_cast<std::uintptr_t>(bytes.data()) % alignof(float) == 0) {
    return Tensor::from_blob(shape, reinterpret_cast<float*>(const_cast<char*>(bytes.data())));
  }
  Tensor tensor = Tensor::empty(shape, kDTypeOf<T>);
  T* values = tensor.data<T>();
  parallel_for_ranges(tensor.count(), 16 * kElementsPerTask, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Stored stored;
      std::memcpy(&stored, bytes.data() + i * sizeof(Stored), sizeof(Stored));
      values[i] = static_cast<T>(convert(stored));
    }
  });
  return tensor;
}

Shape parse_integers(const Json& list) {
  require(list.is_array() && std::ranges::all_of(list, &Json::is_number_unsigned),
          "a shape or offset is not a list of non-negative integers");
  return Shape(list.get<std::vector<Index>>());
}

/// `unclaimed` counts down the bytes of `data`, so that overlapping tensors cannot multiply them.
Tensor read_tensor(const Json& entry, std::string_view data, Index& unclaimed,
                   Ownership ownership) {
  const Shape shape = parse_integers(entry.at("shape"));
  const Shape byte_range = parse_integers(entry.at("data_offsets"));
  require(byte_range.rank() == 2 && 0 <= byte_range[0] && byte_range[0] <= byte_range[1] &&
              byte_range[1] <= std::ssize(data),
          "a tensor lies at bytes {}, but the file holds {}; it may be truncated", byte_range,
          data.size());
  unclaimed -= byte_range[1] - byte_range[0];
  require(unclaimed >= 0, "its tensors overlap");
  const std::string_view bytes = data.substr(byte_range[0], byte_range[1] - byte_range[0]);
  const auto type = entry.at("dtype").get<std::string>();
  if (type == "F32") return decode<float, float>(shape, bytes, {}, ownership);
  if (type == "F64") return decode<double, double>(shape, bytes);
  if (type == "F16") return decode<std::uint16_t, float>(shape, bytes, from_float16);
  if (type == "BF16") return decode<std::uint16_t, float>(shape, bytes, from_bfloat16);
  if (type == "I64") return decode<Index, Index>(shape, bytes);
  if (type == "BOOL") return decode<std::uint8_t, bool>(shape, bytes);
  fail("a tensor has the unsupported type {}", type);
}

TensorFile parse(std::string_view bytes, Ownership ownership) {
  std::uint64_t header_size = 0;
  require(bytes.size() >= sizeof header_size, "it has only {} bytes", bytes.size());
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  require(header_size <= std::min<std::uint64_t>(bytes.size(), kMaxHeaderBytes),
          "it does not start with a complete header");
  const Json header = Json::parse(bytes.substr(0, header_size));
  require(header.is_object(), "its header is not a JSON object");

  const std::string_view data = bytes.substr(header_size);
  Index unclaimed = std::ssize(data);
  TensorFile file;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      entry.get_to(file.metadata);
    } else {
      file.tensors[name] = read_tensor(entry, data, unclaimed, ownership);
    }
  }
  return file;
}

/// Errors start with `source`.
TensorFile parse_with_context(const std::string& source, std::string_view bytes,
                              Ownership ownership) {
  try {
    return parse(bytes, ownership);
  } catch (const std::bad_alloc&) {
    throw;  // The file may be valid.
  } catch (const std::exception& error) {
    fail("{}not a valid safetensors file: {}", source, error.what());
  }
}

}  // namespace

TensorFile parse_safetensors(std::string_view bytes) {
  return parse_with_context("", bytes, Ownership::copied);
}

TensorFile read_safetensors(const Path& path) {
  return parse_with_context(path.string() + ": ", MappedFile(path).bytes(), Ownership::copied);
}

MappedTensors::MappedTensors(const Path& path)
    : MappedFile(path),
      TensorFile(parse_with_context(path.string() + ": ", bytes(), Ownership::borrowed)) {}

void write_safetensors(const Path& path, const TensorFile& file) {
  Json header = Json::object();
  if (!file.metadata.empty()) header[kMetadataKey] = file.metadata;
  std::vector<Tensor> dense;
  std::vector<std::string_view> chunks(2);  // The first two are the header's length and text.
  Index offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const Index size = tensor.count() * get_element_size(tensor.dtype());
    header[name] = {
        {"dtype", std::array{"F32", "F64", "I64", "BOOL"}[static_cast<int>(tensor.dtype())]},
        {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
        {"data_offsets", {offset, offset + size}}};
    offset += size;
    dense.push_back(tensor.detach().contiguous());
    dispatch_all_dtypes(tensor.dtype(), [&]<class T>() {
      chunks.emplace_back(reinterpret_cast<const char*>(dense.back().data<T>()), size);
    });
  }
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), 8), ' ');  // Aligns the data for readers that map it.
  const std::uint64_t header_size = text.size();
  chunks[0] = {reinterpret_cast<const char*>(&header_size), sizeof header_size};
  chunks[1] = text;
  write_file(path, chunks);
}

}  // namespace falconet
