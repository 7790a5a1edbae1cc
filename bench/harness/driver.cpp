#include "harness/driver.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace plait::bench {
namespace {

namespace fs = std::filesystem;

// The child's standard input is a socket that keeps messages apart. A reply starts with its fate.
constexpr char success = '+';
constexpr char failure = '-';
constexpr size_t longest_message = 2000;
constexpr int patience_ms = 120'000;
constexpr int exit_patience_ms = 3000;

void check_call(bool succeeded, const char* name) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), name);
}

void send_message(int socket, const std::string& text) {
  send(socket, text.data(), std::min(text.size(), longest_message), MSG_NOSIGNAL);
}

// Empty if the other side has gone.
std::string receive_message(int socket) {
  std::string text(longest_message, '\0');
  text.resize(std::max<ssize_t>(TEMP_FAILURE_RETRY(recv(socket, text.data(), text.size(), 0)), 0));
  return text;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& it) { return it.data(); });
  return pointers;
}

// As NAME=VALUE. The files that the variables name are made in `folder`.
std::vector<std::string> prepare_environment(const Driver& driver, const fs::path& folder) {
  std::map<std::string, std::string> variables = driver.environment;
  if (!driver.library.empty()) {
    std::ofstream(folder / "driver.icd") << driver.library << '\n';
    // Each ICD loader reads one of these, or both.
    variables.emplace("OCL_ICD_VENDORS", folder / "");
    variables.emplace("OCL_ICD_FILENAMES", driver.library);
  }
  if (!driver.shares_caches) {
    for (const char* cache : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"}) {
      fs::create_directory(folder / cache);
      variables.emplace(cache, folder / cache);
    }
  }
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains({*entry, std::strcspn(*entry, "=")})) assignments.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) assignments.emplace_back(name + '=').append(value);
  return assignments;
}

class Child {
 public:
  Child(const Driver& driver, std::vector<std::string> arguments) {
    std::string name = fs::temp_directory_path() / "plait-bench-XXXXXX";
    check_call(mkdtemp(name.data()) != nullptr, "mkdtemp");
    folder_ = name;
    std::vector<std::string> environment = prepare_environment(driver, folder_);

    std::array<int, 2> ends{};
    check_call(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
               "socketpair");
    // Unlike a fork, this takes no longer when this process has much memory.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const int error =
        posix_spawn(&process_, driver.program.c_str(), &actions, nullptr,
                    null_terminated(arguments).data(), null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error != 0) {
      release();
      throw std::system_error(error, std::generic_category(), driver.program);
    }
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // A driver may write its caches as the process ends, so it gets some time for that.
  ~Child() {
    shutdown(socket_, SHUT_WR);
    has_news(exit_patience_ms);
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    release();
  }

  // Empty if the child has died or hangs.
  std::string ask(const std::string& request) const {
    send_message(socket_, request);
    return has_news(patience_ms) ? receive_message(socket_) : "";
  }

 private:
  // Waits for a message, or for the end of the process.
  bool has_news(int milliseconds) const {
    pollfd news{.fd = socket_, .events = POLLIN};
    return poll(&news, 1, milliseconds) == 1;
  }

  void release() const {
    close(socket_);
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path folder_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace

std::vector<Driver> find_peers(const fs::path& folder) {
  std::vector<Driver> peers;
  for (const fs::path& prefix : fs::directory_iterator(folder)) {
    std::error_code not_an_environment;
    for (const fs::path& icd :
         fs::directory_iterator(prefix / "etc/OpenCL/vendors", not_an_environment)) {
      if (icd.extension() != ".icd" || !fs::is_regular_file(icd)) continue;
      Driver& peer = peers.emplace_back(Driver{.name = prefix.filename()});
      std::getline(std::ifstream(icd), peer.library);
      // The driver may need a newer C++ library than the system's, which this program would load.
      if (const fs::path runtime = prefix / "lib/libstdc++.so.6"; fs::exists(runtime)) {
        peer.environment["LD_PRELOAD"] = runtime;
      }
    }
  }
  std::ranges::sort(peers, {}, &Driver::name);
  return peers;
}

Responder respond_in_child(const Driver& driver, const std::vector<std::string>& arguments) {
  return [=, child = std::shared_ptr<Child>()](const std::string& request) mutable {
    if (!child) child = std::make_shared<Child>(driver, arguments);
    const std::string reply = child->ask(request);
    if (reply.empty()) {
      child.reset();
      throw std::runtime_error("The process died or hung.");
    }
    if (reply.front() == failure) throw std::runtime_error(reply.substr(1));
    return reply.substr(1);
  };
}

void serve_parent(const Responder& respond) {
  for (std::string request; !(request = receive_message(STDIN_FILENO)).empty();) {
    try {
      send_message(STDIN_FILENO, success + respond(request));
    } catch (const std::exception& error) {
      send_message(STDIN_FILENO, failure + std::string(error.what()));
    }
  }
}

}  // namespace plait::bench
