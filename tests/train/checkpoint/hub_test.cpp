#include "falconet/train/checkpoint/hub.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <optional>
#include <thread>

#include "falconet/core/tensor/safetensors.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

/// Sets environment variables, and restores them at the end of the scope.
class ScopedEnvironment {
 public:
  ScopedEnvironment() = default;
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() {
    for (const auto& [name, value] : original_values_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  void set(const std::string& name, const std::string& value) {
    const char* previous = std::getenv(name.c_str());
    original_values_.try_emplace(
        name, previous != nullptr ? std::optional<std::string>(previous) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::optional<std::string>> original_values_;
};

/// An empty cache, and a local directory that serves as the hub.
struct LocalHub {
  TemporaryDirectory directory;
  ScopedEnvironment environment;
  std::string weights;

  LocalHub() {
    environment.set("HF_HOME", directory / "home");
    environment.set("HF_ENDPOINT", "file://" + (directory / "hub/").string());
    environment.set("HF_HUB_CACHE", "");
    environment.set("HF_HUB_OFFLINE", "0");
    environment.set("no_proxy", "127.0.0.1");
    write_safetensors(directory / "w", {.tensors = {{"w", Tensor::zeros({100})}}});
    weights = read_file(directory / "w");
  }

  void publish(std::string_view bytes) const {
    directory.write("hub/me/net/resolve/main/model.safetensors", bytes);
  }
};

/// Sends `replies` in order, one per connection, on a loopback port.
class MockHttpServer {
 public:
  explicit MockHttpServer(std::vector<std::string> replies) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE((bind(socket_, generic, size) == 0 && listen(socket_, 4) == 0 &&
             getsockname(socket_, generic, &size) == 0));
    url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this, replies = std::move(replies)] {
      for (const std::string& reply : replies) {
        const int client = accept(socket_, nullptr, nullptr);
        if (client < 0) return;
        std::array<char, 4096> request{};
        recv(client, request.data(), request.size(), 0);
        send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
        close(client);
      }
    });
  }
  ~MockHttpServer() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string url;

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::thread thread_;
};

TEST_CASE("is_hub_name accepts OWNER/NAME and rejects paths") {
  CHECK(is_hub_name("timm/resnet18.a1_in1k"));
  for (const char* name : {"", "none", "a/", "/a", "../a", "a/..", "./a", "a/b/c", "a/b?c", "a b/c",
                           "a--b/c", "run/best.safetensors", "mine/net.safetensor", "mine/net.PT",
                           "mine/net.pth", "mine/best", "runs/a"}) {
    CHECK_FALSE_MESSAGE(is_hub_name(name), name);
  }
}

TEST_CASE("is_hub_name rejects a name whose owner is a local directory") {
  const TemporaryDirectory directory;
  const Path previous_directory = std::filesystem::current_path();
  std::filesystem::current_path(directory.path());
  CHECK(is_hub_name("secret/net"));
  for (const char* name : {"secret", "timm"}) create_folder(name);
  CHECK_FALSE(is_hub_name("secret/net"));
  CHECK(is_hub_name("timm/resnet18.a1_in1k"));
  std::filesystem::current_path(previous_directory);
}

TEST_CASE_FIXTURE(LocalHub, "concurrent fetches share one download") {
  publish(weights);
  std::atomic<int> downloads = 0;
  const auto fetch = [&] {
    return fetch_weights("me/net", [&](Index downloaded_bytes, Index total_bytes) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      downloads += downloaded_bytes == total_bytes && total_bytes == std::ssize(weights);
    });
  };
  std::future<Path> other = std::async(std::launch::async, fetch);
  const Path path = fetch();
  CHECK(other.get() == path);
  CHECK(downloads == 1);
  CHECK(read_file(path) == weights);
  environment.set("HF_HUB_OFFLINE", "1");
  CHECK(fetch() == directory / "home/falconet/me/net/model.safetensors");
}

TEST_CASE_FIXTURE(LocalHub, "offline mode uses only cached weights") {
  publish(weights);
  environment.set("HF_HUB_OFFLINE", "True");
  CHECK_ERROR(fetch_weights("me/net", {}), "HF_HUB_OFFLINE is set");
  directory.write("home/hub/models--me--net/refs/main", "abc\n");
  const Path copy =
      directory.write("home/hub/models--me--net/snapshots/abc/model.safetensors", weights);
  CHECK(fetch_weights("me/net", {}) == copy);
}

TEST_CASE_FIXTURE(LocalHub, "a failed download suggests alternatives and leaves no partial file") {
  CHECK_ERROR(fetch_weights("me/net", {}), "--weights FILE");
  CHECK_ERROR(fetch_weights("../net", {}), "--weights none");
  for (const std::string& bytes : {weights.substr(0, 200), std::string("<html>Sign in</html>")}) {
    publish(bytes);
    CHECK_ERROR(fetch_weights("me/net", {}), "not a valid safetensors file");
  }
  for (const Path& entry :
       std::filesystem::directory_iterator(directory / "home/falconet/me/net")) {
    CHECK(entry.filename() == "lock");
  }
}

std::string make_reply(std::string_view status, std::string_view body = "") {
  return fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status,
                     body.size(), body);
}

/// A policy with short delays, which appends the message of each retry to `messages`.
RetryPolicy make_recording_policy(std::vector<std::string>& messages) {
  return {.first_delay = std::chrono::milliseconds(1),
          .on_retry = [&](const std::string& message) { messages.push_back(message); }};
}

TEST_CASE_FIXTURE(LocalHub, "a 404 is not retried, and redirects are followed") {
  const MockHttpServer server({make_reply("404 Not Found"),
                               make_reply("302 Found\r\nLocation: /file", "Moved"),
                               make_reply("200 OK", weights)});
  environment.set("HF_ENDPOINT", server.url);
  CHECK_ERROR(fetch_weights("me/net", {}), "404");
  CHECK(read_file(fetch_weights("me/net", {})) == weights);
}

TEST_CASE_FIXTURE(LocalHub, "408, 429, 5xx and interrupted transfers are retried") {
  const MockHttpServer server(
      {make_reply("408 Request Timeout"), make_reply("429 Too Many Requests"),
       make_reply("500 Internal Server Error"), make_reply("502 Bad Gateway"),
       make_reply("503 Service Unavailable"), "", make_reply("200 OK", weights).substr(0, 200),
       "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + weights.substr(0, 200),
       make_reply("200 OK", weights)});
  environment.set("HF_ENDPOINT", server.url);
  std::vector<std::string> messages;
  const RetryPolicy policy = make_recording_policy(messages);
  CHECK_ERROR(fetch_weights("me/net", {}, policy), "HTTP status 503, after 5 attempts");
  CHECK(read_file(fetch_weights("me/net", {}, policy)) == weights);
  REQUIRE(messages.size() == 4 + 3);
  CHECK(messages[3].ends_with("HTTP status 502; retrying in 0.008 s"));
}

TEST_CASE_FIXTURE(LocalHub, "Retry-After delays the retry, or fails the download if too long") {
  const MockHttpServer server({make_reply("429 Too Many Requests\r\nRetry-After: 86400"),
                               make_reply("503 Service Unavailable\r\nRetry-After: 1"),
                               make_reply("200 OK", weights)});
  environment.set("HF_ENDPOINT", server.url);
  std::vector<std::string> messages;
  const RetryPolicy policy = make_recording_policy(messages);
  CHECK_ERROR(fetch_weights("me/net", {}, policy), "allows a retry in 86400 s");
  const auto start = std::chrono::steady_clock::now();
  CHECK(read_file(fetch_weights("me/net", {}, policy)) == weights);
  CHECK(std::chrono::steady_clock::now() - start >= std::chrono::seconds(1));
}

TEST_CASE_FIXTURE(LocalHub, "a download is verified against the hub's sha256") {
  // The SHA-256 of "abc", from FIPS 180-2.
  const std::string digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  const std::string redirect =
      make_reply("302 Found\r\nLocation: /file\r\nX-Linked-Etag: \"" + digest + "\"");
  const std::string storage_status = "200 OK\r\nETag: \"" + std::string(64, '0') + "\"";
  const MockHttpServer server({make_reply("200 OK\r\nETag: \"" + digest + "\"", "abd"), redirect,
                               make_reply(storage_status, "abd"), redirect,
                               make_reply(storage_status, "abc")});
  std::vector<std::string> messages;
  CHECK(download_url(
            server.url, {}, [](std::string_view) {}, make_recording_policy(messages)) == "abc");
  REQUIRE(messages.size() == 2);
  for (const std::string& message : messages) CHECK(message.contains("expected " + digest));
}

TEST_CASE_FIXTURE(LocalHub, "no message contains the credentials of HF_ENDPOINT") {
  const MockHttpServer server({make_reply("503 Service Unavailable"),
                               make_reply("401 Unauthorized"), make_reply("200 OK", "<html>")});
  environment.set("HF_ENDPOINT", std::string(server.url).insert(7, "name:hunter2@"));
  std::vector<std::string> messages;
  for (int i = 0; i < 2; ++i) {
    const std::string error =
        get_error_message([&] { fetch_weights("me/net", {}, make_recording_policy(messages)); });
    messages.push_back(error);
  }
  REQUIRE(messages.size() == 3);
  for (const std::string& message : messages) {
    CHECK(message.contains(server.url + "/me/net"));
    CHECK_FALSE(message.contains("hunter2"));
  }
}

}  // namespace
}  // namespace falconet
