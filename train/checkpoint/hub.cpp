#include "falconet/train/checkpoint/hub.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <optional>

#include "falconet/core/base/text.h"
#include "falconet/core/tensor/safetensors.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

constexpr const char* kHubFileName = "model.safetensors";

std::optional<std::string> get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

bool is_offline() {
  const std::string value = to_lower(get_environment_variable("HF_HUB_OFFLINE").value_or(""));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

Path get_cache_root() {
  if (const auto home = get_environment_variable("HF_HOME")) return *home;
  if (const auto cache = get_environment_variable("XDG_CACHE_HOME"))
    return Path(*cache) / "huggingface";
  const auto home = get_environment_variable("HOME");
  require(home.has_value(),
          "cannot locate the cache directory, because HOME is not set; set HF_HOME");
  return Path(*home) / ".cache" / "huggingface";
}

/// Looks in the cache of the huggingface_hub library, which Falconet never writes to.
std::optional<Path> find_in_huggingface_cache(std::string name) {
  const Path model =
      Path(get_environment_variable("HF_HUB_CACHE").value_or(get_cache_root() / "hub")) /
      ("models--" + name.replace(name.find('/'), 1, "--"));
  if (!is_file(model / "refs" / "main")) return std::nullopt;
  const Path cached_path =
      model / "snapshots" / trim(read_input(model / "refs" / "main")) / kHubFileName;
  return is_file(cached_path) ? std::optional(cached_path) : std::nullopt;
}

/// An exclusive lock among processes and threads. The kernel releases it if the process dies.
class DirectoryLock {
 public:
  explicit DirectoryLock(const Path& directory)
      : descriptor_(open((directory / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0)
      fail("{}: cannot lock the directory: {}", directory.string(), std::strerror(errno));
    // Some cluster file systems do not support locks. At worst, two processes then download.
    while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
  }
  ~DirectoryLock() { close(descriptor_); }
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  int descriptor_;
};

Path find_or_download(const std::string& name, const DownloadProgress& progress,
                      const RetryPolicy& retry_policy) {
  require(is_hub_name(name), "expected a Hugging Face name of the form OWNER/NAME");
  const Path directory = get_cache_root() / "falconet" / name;
  Path path = directory / kHubFileName;
  if (is_file(path)) return path;
  if (const std::optional<Path> cached_path = find_in_huggingface_cache(name)) return *cached_path;
  require(!is_offline(), "HF_HUB_OFFLINE is set, and the cache {} does not contain them",
          get_cache_root().string());

  create_folder(directory);
  const DirectoryLock lock(directory);
  if (is_file(path)) return path;  // Another process fetched it while this one waited.
  std::string endpoint = get_environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string url = fmt::format("{}/{}/resolve/main/{}", endpoint, name, kHubFileName);
  // Validation rejects a truncated file, or the HTML page of a proxy.
  write_file(path, download_url(url, progress, parse_safetensors, retry_policy));
  return path;
}

/// Hugging Face's naming rule for an owner or a repository.
bool is_valid_name_component(std::string_view component) {
  constexpr std::size_t kMaxLength = 96;
  const auto is_word_character = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !component.empty() && component.size() <= kMaxLength &&
         is_word_character(component.front()) && is_word_character(component.back()) &&
         !component.contains("..") && !component.contains("--") &&
         std::ranges::all_of(component,
                             [&](char c) { return is_word_character(c) || c == '.' || c == '-'; });
}

/// True if OWNER/NAME was more likely meant as DIRECTORY/FILE, which must not be sent to the hub.
bool resembles_local_path(const Path& name) {
  const std::string extension = get_lowercase_extension(name);
  if (compute_bigram_similarity(extension, ".safetensors") >= 0.5 ||
      has_extension(name, {".bin", ".ckpt", ".h5", ".json", ".npz", ".onnx", ".pkl", ".pt", ".pth",
                           ".st", ".weights"}))
    return true;
  const std::string owner = name.parent_path();
  if (owner == "timm") return false;  // The owner of the default weights may also be a checkout.
  constexpr std::array<std::string_view, 7> kUsualDirectories{
      "checkpoints", "models", "out", "output", "run", "runs", "weights"};
  return is_directory_path(owner) || std::ranges::contains(kUsualDirectories, owner) ||
         name.stem() == "best" || name.stem() == "last";
}

}  // namespace

bool is_hub_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash != name.npos && is_valid_name_component(name.substr(0, slash)) &&
         is_valid_name_component(name.substr(slash + 1)) && !resembles_local_path(name);
}

Path fetch_weights(std::string_view hub_name, const DownloadProgress& progress,
                   const RetryPolicy& retry_policy) {
  try {
    return find_or_download(std::string(hub_name), progress, retry_policy);
  } catch (const Error& error) {
    fail(
        "cannot fetch the weights {}: {}. Give a safetensors file with --weights FILE, or start "
        "from random weights with --weights none",
        truncate_text(hub_name, 200), error.what());
  }
}

}  // namespace falconet
