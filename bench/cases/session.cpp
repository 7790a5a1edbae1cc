#include "cases/session.hpp"

#include <map>
#include <numeric>
#include <stdexcept>

namespace plait::bench {
namespace {

cl::Device find_device(const std::string& kind) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(kind == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
    if (!devices.empty()) return devices.front();
  }
  throw std::runtime_error("The driver has no " + kind + " device.");
}

cl::NDRange to_ndrange(const std::vector<int>& sizes) {
  switch (sizes.size()) {
    case 0:
      return cl::NullRange;
    case 1:
      return cl::NDRange(sizes[0]);
    case 2:
      return cl::NDRange(sizes[0], sizes[1]);
    default:
      return cl::NDRange(sizes[0], sizes[1], sizes[2]);
  }
}

// A divisor of `size` that also divides `wanted`, or else the greatest one below it.
int fitting_group(int size, int wanted) {
  if (const int common = std::gcd(size, wanted); common > 1) return common;
  while (size % wanted != 0) --wanted;
  return wanted;
}

Range with_local_size(Range range, const std::string& choice) {
  if (range.groups != Groups::Fixed && choice == "null") range.local.clear();
  if (range.local.empty() && choice == "explicit") {
    const std::array<std::vector<int>, 3> usual{{{256}, {16, 16}, {16, 4, 4}}};
    range = {range.global, usual[range.global.size() - 1], Groups::Dividing};
  }
  for (size_t axis = 0; axis < range.local.size(); ++axis) {
    int &size = range.global[axis], &group = range.local[axis];
    if (range.groups == Groups::Dividing) group = fitting_group(size, group);
    size = (size + group - 1) / group * group;
  }
  return range;
}

}  // namespace

std::string kernel_source(std::string_view name) {
  static const std::map<std::string_view, std::string> sources{
#include "kernel_sources.inc"
  };
  return sources.at(std::string(name) + ".cl");
}

Session::Session(const Settings& given)
    : Inputs(given),
      settings(given),
      device(find_device(settings.device)),
      context(device),
      queue(context, device) {}

cl::Program Session::build(cl::Program program) const {
  try {
    program.build();
  } catch (const cl::Error&) {
    throw std::runtime_error(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  }
  return program;
}

void Session::begin_case() {
  restart_random();
  spoilers_.clear();
}

Action Session::enqueuer(const cl::Kernel& kernel, Range range) const {
  range = with_local_size(range, settings.local_size);
  return [this, kernel, global = to_ndrange(range.global), local = to_ndrange(range.local)] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
  };
}

}  // namespace plait::bench
