// HTTP downloads, with retries and checksum verification.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "falconet/core/base/index.h"

namespace falconet {

/// `total_bytes` is 0 if the server has sent no content length.
using DownloadProgress = std::function<void(Index downloaded_bytes, Index total_bytes)>;

struct RetryPolicy {
  using Seconds = std::chrono::duration<double>;

  int max_attempts = 5;
  Seconds first_delay{0.5};  ///< Doubles with each retry. A longer Retry-After replaces it.
  Seconds max_delay{300};    ///< A longer Retry-After fails the download.
  /// Receives a message before each delay. May be empty.
  std::function<void(const std::string& message)> on_retry;
};

/// Returns the content at `url`, and verifies its SHA-256 if Hugging Face's headers give one.
/// Retries after the statuses 408, 429 and 5xx, and after an interrupted or corrupted transfer.
/// `validate` throws Error for invalid content. Messages omit the credentials in `url`.
std::string download_url(const std::string& url, const DownloadProgress& progress,
                         const std::function<void(std::string_view content)>& validate,
                         const RetryPolicy& policy);

}  // namespace falconet
