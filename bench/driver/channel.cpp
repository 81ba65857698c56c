#include "channel.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <sstream>

namespace falconet::driver {
namespace {

std::istringstream read_line() {
  std::string line;
  std::getline(std::cin, line);
  return std::istringstream(line);
}

double measure_seconds(const std::function<void()>& function) {
  const auto start = std::chrono::steady_clock::now();
  function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void send_tensors(const NamedTensors& tensors) {
  std::cout << tensors.size() << '\n';
  for (const auto& [name, tensor] : tensors) {
    const Tensor contiguous = tensor.to(DType::float32).contiguous();
    std::cout << fmt::format("{} {}\n", name, fmt::join(contiguous.shape(), " "));
    std::cout.write(reinterpret_cast<const char*>(contiguous.data<float>()),
                    contiguous.count() * get_element_size(contiguous.dtype()));
  }
  std::cout.flush();
}

NamedTensors receive_tensors() {
  NamedTensors tensors;
  int count = 0;
  for (read_line() >> count; count > 0; --count) {
    std::istringstream header = read_line();
    std::string name;
    header >> name;
    Shape shape;
    for (Index size = 0; header >> size;) shape.push_back(size);
    const Tensor& tensor = tensors[name] = Tensor::empty(shape);
    std::cin.read(reinterpret_cast<char*>(tensor.data<float>()),
                  tensor.count() * get_element_size(tensor.dtype()));
  }
  require(std::cin.good(), "receive_tensors: unexpected end of input");
  return tensors;
}

void run_interleaved(const std::function<void()>& function) {
  double min_seconds = 0;
  size_t min_calls = 0;
  while (read_line() >> min_seconds >> min_calls) {
    function();
    std::vector<double> times;
    for (double total_seconds = 0; total_seconds < min_seconds || times.size() < min_calls;)
      total_seconds += times.emplace_back(measure_seconds(function));
    std::ranges::sort(times);
    std::cout << (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2 << '\n'
              << std::flush;
  }
}

}  // namespace falconet::driver
