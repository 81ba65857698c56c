#include "falconet/train/checkpoint/download.h"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <expected>
#include <memory>
#include <optional>
#include <thread>

#include "falconet/core/base/error.h"
#include "falconet/core/base/text.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

constexpr long kStallTimeoutSeconds = 30;
constexpr long kMaxRedirects = 10;

struct Transfer {
  CURL* curl;
  const DownloadProgress& progress;
  std::string bytes;
  std::exception_ptr exception;  ///< Rethrown later: it must not unwind libcurl's C frames.
};

std::size_t on_data_received(char* data, std::size_t /*item_size*/, std::size_t count,
                             void* user_data) {
  Transfer& transfer = *static_cast<Transfer*>(user_data);
  try {
    curl_off_t total_bytes = 0;
    curl_easy_getinfo(transfer.curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total_bytes);
    const Index downloaded_bytes = std::ssize(transfer.bytes.append(data, count));
    require(std::max<Index>(downloaded_bytes, total_bytes) <= kMaxFileBytes,
            "the file exceeds the size limit of {} bytes", kMaxFileBytes);
    if (transfer.progress) transfer.progress(downloaded_bytes, std::max<Index>(total_bytes, 0));
    return count;
  } catch (...) {
    transfer.exception = std::current_exception();
    return 0;
  }
}

/// Removes everything between the scheme and the last '@', since a password may contain any
/// character.
std::string remove_credentials(std::string url) {
  const std::size_t end = url.rfind('@');
  if (end == std::string::npos) return url;
  const std::size_t colon = url.find(':');
  const std::size_t begin = colon < end && url.compare(colon, 3, "://") == 0 ? colon + 3 : 0;
  return url.erase(begin, end + 1 - begin);
}

template <class T>
T get_transfer_info(CURL* curl, CURLINFO key) {
  T value{};
  curl_easy_getinfo(curl, key, &value);
  return value;
}

/// The hub gives a large file's SHA-256 as X-Linked-Etag when it redirects, and otherwise as ETag.
/// The ETag of the storage server that it redirects to is a different hash.
std::optional<std::string> find_expected_sha256(CURL* curl) {
  const auto find_digest = [&](const char* name, int request_index) -> std::optional<std::string> {
    curl_header* header = nullptr;
    if (curl_easy_header(curl, name, 0, CURLH_HEADER, request_index, &header) != CURLHE_OK)
      return std::nullopt;
    std::string value = to_lower(header->value);
    if (value.starts_with("w/")) value.erase(0, 2);
    std::erase(value, '"');
    const bool is_digest = value.size() == std::size_t{2} * SHA256_DIGEST_LENGTH &&
                           value.find_first_not_of("0123456789abcdef") == std::string::npos;
    return is_digest ? std::optional(value) : std::nullopt;
  };
  const auto redirect_count = get_transfer_info<long>(curl, CURLINFO_REDIRECT_COUNT);
  for (int index = 0; index <= redirect_count; ++index) {
    if (auto digest = find_digest("X-Linked-Etag", index)) return digest;
  }
  return redirect_count == 0 ? find_digest("ETag", 0) : std::nullopt;
}

std::string compute_sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

struct DownloadFailure {
  std::string cause;
  bool is_transient;
  RetryPolicy::Seconds retry_after{};
};

DownloadFailure describe_failure(CURL* curl, CURLcode result, std::string cause) {
  const auto status = get_transfer_info<long>(curl, CURLINFO_RESPONSE_CODE);
  if (result == CURLE_HTTP_RETURNED_ERROR) {
    return {fmt::format("HTTP status {}", status), status == 408 || status == 429 || status >= 500,
            std::chrono::seconds(get_transfer_info<curl_off_t>(curl, CURLINFO_RETRY_AFTER))};
  }
  constexpr std::array kInterruptions{CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING, CURLE_RECV_ERROR,
                                      CURLE_SEND_ERROR,   CURLE_HTTP2,       CURLE_HTTP2_STREAM};
  // An unreachable server is not retried, so that an offline machine fails quickly.
  const bool has_stalled = result == CURLE_OPERATION_TIMEDOUT &&
                           get_transfer_info<long>(curl, CURLINFO_REQUEST_SIZE) > 0;
  return {std::move(cause), has_stalled || std::ranges::contains(kInterruptions, result)};
}

std::expected<std::string, DownloadFailure> attempt_download(
    const std::string& url, const DownloadProgress& progress,
    const std::function<void(std::string_view)>& validate) {
  std::array<char, CURL_ERROR_SIZE> error_message{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 &curl_easy_cleanup);
  require(curl != nullptr, "cannot initialize libcurl");
  Transfer transfer{curl.get(), progress};
  const auto set_option = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set_option(CURLOPT_URL, url.c_str());
  set_option(CURLOPT_USERAGENT, "falconet");
  set_option(CURLOPT_FOLLOWLOCATION, 1L);
  set_option(CURLOPT_MAXREDIRS, kMaxRedirects);
  set_option(CURLOPT_FAILONERROR, 1L);
  set_option(CURLOPT_NOSIGNAL, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, kStallTimeoutSeconds);
  set_option(CURLOPT_LOW_SPEED_LIMIT, 1L);  // Bytes per second.
  set_option(CURLOPT_LOW_SPEED_TIME, kStallTimeoutSeconds);
  set_option(CURLOPT_ERRORBUFFER, error_message.data());
  set_option(CURLOPT_WRITEFUNCTION, &on_data_received);
  set_option(CURLOPT_WRITEDATA, &transfer);
  const CURLcode result = curl_easy_perform(curl.get());
  if (transfer.exception) std::rethrow_exception(transfer.exception);
  if (result != CURLE_OK) {
    // The detailed message can quote a part of the URL.
    const bool can_show_details = error_message[0] != '\0' && !url.contains('@');
    return std::unexpected(describe_failure(
        curl.get(), result, can_show_details ? error_message.data() : curl_easy_strerror(result)));
  }

  if (const std::optional<std::string> expected = find_expected_sha256(curl.get())) {
    if (const std::string actual = compute_sha256(transfer.bytes); actual != *expected) {
      return std::unexpected(DownloadFailure{
          fmt::format("the sha256 checksum is {}, expected {}", actual, *expected), true});
    }
  }
  try {
    validate(transfer.bytes);
  } catch (const Error& error) {
    // Without a content length, invalid content is the only sign of an interrupted transfer.
    return std::unexpected(DownloadFailure{
        error.what(),
        get_transfer_info<curl_off_t>(curl.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) < 0});
  }
  return std::move(transfer.bytes);
}

}  // namespace

std::string download_url(const std::string& url, const DownloadProgress& progress,
                         const std::function<void(std::string_view content)>& validate,
                         const RetryPolicy& policy) {
  RetryPolicy::Seconds backoff = policy.first_delay;
  for (int attempt = 1;; ++attempt, backoff *= 2) {
    auto content = attempt_download(url, progress, validate);
    if (content) return std::move(*content);

    const DownloadFailure& failure = content.error();
    const std::string message = fmt::format("{}: {}", remove_credentials(url), failure.cause);
    require(failure.is_transient, "{}", message);
    require(attempt < policy.max_attempts, "{}, after {} attempts", message, attempt);
    require(failure.retry_after <= policy.max_delay, "{}; the server allows a retry in {:.0f} s",
            message, failure.retry_after.count());
    const RetryPolicy::Seconds delay = std::max(backoff, failure.retry_after);
    if (policy.on_retry)
      policy.on_retry(fmt::format("{}; retrying in {} s", message, delay.count()));
    std::this_thread::sleep_for(delay);
  }
}

}  // namespace falconet
