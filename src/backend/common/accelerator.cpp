#include "backend/common/accelerator.hpp"

#include "backend/common/host_machine.hpp"
#include "backend/cpu/cpu_stream.hpp"

namespace plait::backend {
namespace {

// Enough to keep the bus busy.
constexpr unsigned most_copiers = 8;
constexpr uint64_t largest_unshared_copy = 256 << 10;

}  // namespace

Accelerator::Accelerator() : copiers_(std::min(HostMachine::get().usable_cores, most_copiers)) {}

void Accelerator::copy_on_host(const Copy& copy) {
  if (volume(copy.extent) <= largest_unshared_copy) {
    copy_bytes(copy, 0, volume(copy.extent), Stores::Cached);
    return;
  }
  cpu::CpuStream stream(copiers_);
  stream.wait(stream.submit(copy), Stream::forever);
}

}  // namespace plait::backend
