#include "cases/session.hpp"

#include <map>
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

}  // namespace

std::string kernel_source(std::string_view name) {
  static const std::map<std::string_view, std::string> sources{
#include "kernel_sources.inc"
  };
  return sources.at(std::string(name) + ".cl");
}

Session::Session(const Settings& settings)
    : Inputs(settings.large),
      device(find_device(settings.device)),
      context(device),
      queue(context, device) {}

cl::Program Session::build(const std::string& source) const {
  cl::Program program(context, source);
  try {
    program.build();
  } catch (const cl::Error&) {
    throw std::runtime_error(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  }
  return program;
}

void Session::begin_case() {
  restart_random();
  outputs_.clear();
}

void Session::spoil_outputs() const {
  for (const cl::Buffer& buffer : outputs_) {
    queue.enqueueFillBuffer(buffer, cl_uchar{0xFF}, 0, buffer.getInfo<CL_MEM_SIZE>());
  }
}

Action Session::enqueuer(const cl::Kernel& kernel, Range range) const {
  for (size_t axis = 0; axis < range.local.size(); ++axis) {
    const int group = range.local[axis];
    range.global[axis] = (range.global[axis] + group - 1) / group * group;
  }
  return [this, kernel, global = to_ndrange(range.global), local = to_ndrange(range.local)] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
  };
}

}  // namespace plait::bench
