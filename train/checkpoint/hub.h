// Downloads pretrained weights from huggingface.co, or from the mirror in HF_ENDPOINT.
#pragma once

#include <string_view>

#include "falconet/core/base/files.h"
#include "falconet/train/checkpoint/download.h"

namespace falconet {

/// True for OWNER/NAME, such as timm/resnet18.a1_in1k; false if it resembles a local path, because
/// OWNER is a directory or NAME is typical of a weights file.
bool is_hub_name(std::string_view name);

/// Returns the path of the repository's model.safetensors in the cache under HF_HOME. Downloads it
/// on a cache miss, unless HF_HUB_OFFLINE is set. `progress` may be empty.
Path fetch_weights(std::string_view hub_name, const DownloadProgress& progress,
                   const RetryPolicy& retry_policy = {});

}  // namespace falconet
