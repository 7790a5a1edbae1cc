#include "backend/common/host_machine.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <thread>

#include <unistd.h>

#include "base/options.hpp"

namespace plait::backend {
namespace {

namespace fs = std::filesystem;

// The positive numbers that a file begins with. "max" and -1 both mean that there is no limit.
std::vector<uint64_t> read_numbers(const fs::path& path) {
  std::ifstream file(path);
  std::vector<uint64_t> numbers;
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void tighten(std::optional<uint64_t>& limit, uint64_t value) {
  limit = std::min(limit.value_or(value), value);
}

void read_group(const fs::path& group, CgroupLimits& limits) {
  std::vector<uint64_t> quota = read_numbers(group / "cpu.max");
  for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    for (const uint64_t number : read_numbers(group / name)) quota.push_back(number);
  }
  if (quota.size() == 2) tighten(limits.cores, divide_up(quota[0], quota[1]));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const uint64_t bytes : read_numbers(group / name)) tighten(limits.memory_bytes, bytes);
  }
}

std::map<std::string, std::string> read_first_processor() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (const size_t colon = line.find(": "); colon != std::string::npos) {
      fields.emplace(line.substr(0, line.find_first_of("\t:")), line.substr(colon + 2));
    }
  }
  return fields;
}

HostMachine examine_host() {
  HostMachine host;
  std::map<std::string, std::string> fields = read_first_processor();
  fields.emplace("model name", "CPU");
  host.processor = fields["model name"];
  host.vendor = fields["vendor_id"];
  host.megahertz = std::strtoul(fields["cpu MHz"].c_str(), nullptr, 10);
  host.cache_bytes =
      std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 1L << 20});

  uint64_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  if (cpu_set_t mask; sched_getaffinity(getpid(), sizeof mask, &mask) == 0) {
    host.affinity = mask;
    cores = CPU_COUNT(&mask);
  }
  const uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const CgroupLimits limits = CgroupLimits::read();
  host.usable_cores = std::min(cores, limits.cores.value_or(cores));
  host.memory_bytes = std::min(memory, limits.memory_bytes.value_or(memory));
  return host;
}

}  // namespace

CgroupLimits CgroupLimits::read(const fs::path& membership, const fs::path& root) {
  CgroupLimits limits;
  std::ifstream file(membership);
  // Each line is "id:controllers:path". Version 2 names no controllers and is mounted at the root.
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (!controllers.empty() && !controllers.starts_with("cpu") && controllers != "memory")
      continue;
    fs::path group = root / controllers;
    read_group(group, limits);
    for (const fs::path& child : fs::path(path).relative_path()) read_group(group /= child, limits);
  }
  return limits;
}

const HostMachine& HostMachine::get() {
  // Never destroyed: Plait's threads may outlive static destructors.
  static const HostMachine& host = *new HostMachine(examine_host());
  return host;
}

uint64_t reported_memory(uint64_t bytes) {
  const uint64_t most = options().memory_mib;
  return most != 0 && most <= bytes >> 20 ? most << 20 : bytes;
}

}  // namespace plait::backend
