#include "falconet/train/export/onnx_file.h"

#include "falconet/data/io/input.h"

#if FALCONET_ONNX
#include <onnx/onnx_pb.h>

#include <bit>
#include <limits>
#endif

namespace falconet {

bool can_write_onnx() { return FALCONET_ONNX != 0; }

bool is_onnx_export(const Path& path) {
  // Protobuf writes fields in order: 1, ir_version, in two bytes; then 2, producer_name.
  constexpr std::string_view kProducerField =
      "\x12\x08"
      "Falconet";
  const std::string prefix = read_file_prefix(path, 2 + kProducerField.size());
  return prefix.starts_with('\x08') && prefix.ends_with(kProducerField);
}

#if FALCONET_ONNX

namespace {

using namespace graph;

constexpr int kIrVersion = 8;

void write_proto(const Graph& graph, onnx::GraphProto& out);

void write_proto(const ValueInfo& info, onnx::ValueInfoProto& out) {
  out.set_name(info.name);
  auto& tensor = *out.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(get_onnx_element_type(info.dtype));
  auto& shape = *tensor.mutable_shape();
  for (const Dimension& size : info.shape) {
    if (const auto* number = std::get_if<Index>(&size)) {
      shape.add_dim()->set_dim_value(*number);
    } else {
      shape.add_dim()->set_dim_param(std::get<std::string>(size));
    }
  }
}

void write_proto(const Tensor& initializer, onnx::TensorProto& out) {
  static_assert(std::endian::native == std::endian::little);
  for (const Index size : initializer.shape()) out.add_dims(size);
  out.set_data_type(get_onnx_element_type(initializer.dtype()));
  out.set_raw_data(initializer.storage()->as<char>(),
                   initializer.count() * get_element_size(initializer.dtype()));
}

void write_proto(const Attribute& attribute, onnx::AttributeProto& out) {
  if (const auto* integer = std::get_if<Index>(&attribute)) {
    out.set_type(onnx::AttributeProto::INT);
    out.set_i(*integer);
  } else if (const auto* real = std::get_if<double>(&attribute)) {
    out.set_type(onnx::AttributeProto::FLOAT);
    out.set_f(static_cast<float>(*real));
  } else if (const auto* text = std::get_if<std::string>(&attribute)) {
    out.set_type(onnx::AttributeProto::STRING);
    out.set_s(*text);
  } else if (const auto* list = std::get_if<std::vector<Index>>(&attribute)) {
    out.set_type(onnx::AttributeProto::INTS);
    for (const Index value : *list) out.add_ints(value);
  } else {
    out.set_type(onnx::AttributeProto::GRAPH);
    write_proto(*std::get<std::shared_ptr<const Graph>>(attribute), *out.mutable_g());
  }
}

void write_proto(const GraphNode& node, onnx::NodeProto& out) {
  out.set_op_type(node.op_type);
  out.set_name(node.outputs.front());
  for (const std::string& name : node.inputs) out.add_input(name);
  for (const std::string& name : node.outputs) out.add_output(name);
  for (const auto& [name, attribute] : node.attributes) {
    onnx::AttributeProto& proto = *out.add_attribute();
    proto.set_name(name);
    write_proto(attribute, proto);
  }
}

void write_proto(const Graph& graph, onnx::GraphProto& out) {
  out.set_name(graph.name_prefix + "graph");
  for (const ValueInfo& info : graph.inputs) write_proto(info, *out.add_input());
  for (const ValueInfo& info : graph.outputs) write_proto(info, *out.add_output());
  for (const GraphNode& node : graph.nodes) write_proto(node, *out.add_node());
  for (const auto& [name, initializer] : graph.initializers) {
    onnx::TensorProto& proto = *out.add_initializer();
    proto.set_name(name);
    write_proto(initializer, proto);
  }
}

}  // namespace

std::string serialize_onnx(const Graph& graph, const std::map<std::string, std::string>& metadata) {
  onnx::ModelProto model;
  model.set_ir_version(kIrVersion);
  model.set_producer_name("Falconet");
  model.add_opset_import()->set_version(kOpsetVersion);
  write_proto(graph, *model.mutable_graph());
  for (const auto& [key, value] : metadata) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  require(model.ByteSizeLong() <= std::numeric_limits<int>::max(),
          "the model takes {} bytes, and an ONNX file holds at most 2 GiB", model.ByteSizeLong());
  return model.SerializeAsString();
}

#else

std::string serialize_onnx(const graph::Graph& /*graph*/,
                           const std::map<std::string, std::string>& /*metadata*/) {
  fail(
      "this Falconet was built without ONNX; install libonnx-dev and libprotobuf-dev, and build it "
      "again with FALCONET_ONNX on");
}

#endif

}  // namespace falconet
