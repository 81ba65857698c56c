// The protocol between a benchmark command and its script, over standard input and output. The
// client is Channel in bench/driver_client.py.
#pragma once

#include <functional>

#include "falconet/core/tensor/safetensors.h"

namespace falconet::driver {

/// Writes a line with the tensor count. Then, for each tensor, writes a line with its name and
/// shape, followed by its elements as raw float32.
void send_tensors(const NamedTensors& tensors);
/// Reads tensors in the format of send_tensors().
NamedTensors receive_tensors();

/// Lets the script interleave measurements of `function` with those of a peer. For each input line
/// "MIN_SECONDS MIN_CALLS", makes one warm-up call, times calls until both minimums are reached,
/// and writes the median seconds per call. Returns at an empty line or the end of the input.
void run_interleaved(const std::function<void()>& function);

}  // namespace falconet::driver
