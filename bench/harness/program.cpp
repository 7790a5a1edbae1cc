#include <regex>

#include <CLI/CLI.hpp>

#include "harness/comparison.hpp"
#include "harness/driver.hpp"

namespace plait::bench {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, Size> sizes{
    {"tiny", Size::Tiny}, {"small", Size::Small}, {"medium", Size::Medium}, {"large", Size::Large}};

struct Request {
  Settings settings;
  std::string size;
  std::string filter;
  std::vector<std::string> drivers;
  std::vector<std::string> variables;
  std::string peers;
  bool omits_plait = false;
  bool in_process = false;
  bool lists = false;
  bool serves = false;
};

void declare_options(CLI::App& app, const Suite& suite, Request& request) {
  Settings& settings = request.settings;
  app.add_option("filter", request.filter, "Run the cases whose GROUP/NAME contains this regex");
  app.add_flag("--list", request.lists, "List the cases");
  app.add_option("--device", settings.device, "The kind of device")
      ->check(CLI::IsMember({"cpu", "gpu"}))
      ->capture_default_str();
  app.add_option("--size", request.size, "Default: small on a CPU, large on a GPU")
      ->check(CLI::IsMember(sizes));
  app.add_flag("--odd", settings.has_odd_sizes,
               "Make sizes odd, so that no vector width divides them");
  if (suite.is_opencl) {
    app.add_option("--local", settings.local_size, "The local size of the kernels that allow any")
        ->check(CLI::IsMember({"usual", "null", "explicit"}))
        ->capture_default_str();
    app.add_option("--peers", request.peers, "A folder of conda environments, each with a driver")
        ->check(CLI::ExistingDirectory);
  }
  app.add_option("--driver", request.drivers,
                 suite.is_opencl ? "NAME=LIBRARY: one more driver"
                                 : "NAME=PROGRAM: this benchmark, built against another library")
      ->allow_extra_args(false);
  app.add_option("--env", request.variables, "NAME:VARIABLE=VALUE: a variable for one driver")
      ->allow_extra_args(false);
  app.add_flag("--no-plait", request.omits_plait, "Leave out the Plait beside this program");
  app.add_flag("--in-process", request.in_process,
               "Run only the driver that the environment selects, with no child process");
  app.add_option("--rounds", settings.rounds, "Timed rounds of each case")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--round-time", settings.round_seconds, "Seconds for each driver in a round")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_option("--warm-time", settings.warm_seconds, "Seconds for each driver before the rounds")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_flag("--serve", request.serves)->group("");
}

std::pair<std::string, std::string> split(const std::string& text, char separator) {
  const size_t place = text.find(separator);
  if (place == std::string::npos) {
    throw std::runtime_error("There is no '" + std::string(1, separator) + "' in '" + text + "'.");
  }
  return {text.substr(0, place), text.substr(place + 1)};
}

std::vector<Driver> list_drivers(const Suite& suite, const Request& request) {
  std::vector<Driver> drivers;
  if (!request.omits_plait) {
    const fs::path prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
    drivers.push_back({"plait", suite.is_opencl ? prefix / "lib/libplait-opencl.so" : ""});
  }
  for (const std::string& text : request.drivers) {
    const auto [name, path] = split(text, '=');
    Driver& driver = drivers.emplace_back(Driver{name});
    (suite.is_opencl ? driver.library : driver.program) = path;
  }
  if (!request.peers.empty()) std::ranges::move(find_peers(request.peers), back_inserter(drivers));
  if (drivers.empty()) throw std::runtime_error("There is no driver to run.");
  for (const std::string& variable : request.variables) {
    const auto [name, assignment] = split(variable, ':');
    const auto driver = std::ranges::find(drivers, name, &Driver::name);
    if (driver == drivers.end()) throw std::runtime_error("There is no driver '" + name + "'.");
    const auto [key, value] = split(assignment, '=');
    driver->environment[key] = value;
  }
  return drivers;
}

std::string full_name(const CaseName& entry) {
  return std::string(entry.group) + '/' + std::string(entry.name);
}

int run(const Suite& suite, const Request& request, std::vector<std::string> arguments) {
  if (request.serves) {
    serve_parent(suite.respond(request.settings));
    return 0;
  }
  std::vector<CaseName> cases = suite.cases;
  const std::regex filter(request.filter);
  std::erase_if(cases,
                [&](const CaseName& it) { return !std::regex_search(full_name(it), filter); });
  if (cases.empty()) throw std::runtime_error("No case matches '" + request.filter + "'.");
  if (request.lists) {
    for (const CaseName& entry : cases) std::puts(full_name(entry).c_str());
    return 0;
  }

  std::vector<Contestant> contestants;
  if (request.in_process) {
    contestants.push_back({"driver", suite.respond(request.settings)});
  } else {
    arguments.insert(arguments.begin() + 1, "--serve");
    for (const Driver& driver : list_drivers(suite, request)) {
      contestants.push_back({driver.name, respond_in_child(driver, arguments)});
    }
  }
  return compare(contestants, cases, request.settings.rounds) ? 0 : 1;
}

}  // namespace

int run_suite(const Suite& suite, int argc, char** argv) try {
  Request request;
  CLI::App app(suite.description);
  declare_options(app, suite, request);
  CLI11_PARSE(app, argc, argv);
  if (request.size.empty()) request.size = request.settings.device == "gpu" ? "large" : "small";
  request.settings.size = sizes.at(request.size);
  return run(suite, request, {argv, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "plait-bench: %s\n", error.what());
  return 2;
}

}  // namespace plait::bench
