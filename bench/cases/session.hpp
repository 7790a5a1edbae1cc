// One OpenCL device, and what the cases need to describe their work on it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <CL/opencl.hpp>

#include "harness/settings.hpp"
#include "harness/workload.hpp"

namespace plait::bench {

// A buffer, with the contents it was given or had when it was last read.
template <typename T>
struct Array {
  cl::Buffer buffer;
  std::shared_ptr<std::vector<T>> host;

  size_t size() const { return host->size(); }
  size_t bytes() const { return size() * sizeof(T); }
  T operator[](size_t index) const { return (*host)[index]; }
};

// What a kernel needs of its local size.
enum class Groups {
  Padded,    // Nothing: it tests its bounds, so the global size may be rounded up.
  Dividing,  // It must divide the global size. So must one that replaces a null local size.
  Fixed,     // The one given, to a multiple of which the global size is rounded up.
};

struct Range {
  std::vector<int> global;
  std::vector<int> local;
  Groups groups = Groups::Padded;
};

// The text of kernels/NAME.cl.
std::string kernel_source(std::string_view name);

void set_arguments(cl::Kernel& kernel, const auto&... arguments) {
  cl_uint index = 0;
  const auto set = [&](const auto& value) {
    if constexpr (requires { value.buffer; }) {
      kernel.setArg(index++, value.buffer);
    } else {
      kernel.setArg(index++, value);
    }
  };
  (set(arguments), ...);
}

class Session : public Inputs {
 public:
  explicit Session(const Settings& given);

  cl::Program build(const std::string& source) const { return build(cl::Program(context, source)); }
  cl::Program build(cl::Program program) const;

  template <typename T>
  Array<T> input(std::vector<T> values) {
    const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                            values.data());
    return {buffer, std::make_shared<std::vector<T>>(std::move(values))};
  }

  template <typename T>
  Array<T> input(size_t count, double low = -1, double high = 1) {
    return input(random<T>(count, low, high));
  }

  // A buffer that is overwritten before each checked run.
  template <typename T>
  Array<T> output(size_t count) {
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, count * sizeof(T));
    spoil_with(
        [=, this] { queue.enqueueFillBuffer(buffer, cl_uchar{0xFF}, 0, count * sizeof(T)); });
    return {buffer, std::make_shared<std::vector<T>>(count)};
  }

  template <typename T>
  std::vector<T>& read(const Array<T>& array) const {
    queue.enqueueReadBuffer(array.buffer, CL_TRUE, 0, array.bytes(), array.host->data());
    return *array.host;
  }

  // An action that enqueues a kernel with the arguments it has by then.
  Action enqueuer(const cl::Kernel& kernel, Range range) const;

  // An action that enqueues a kernel, and keeps its buffers alive.
  template <typename... Arguments>
  Action launch(const cl::Program& program, const char* name, const Range& range,
                const Arguments&... arguments) const {
    cl::Kernel kernel(program, name);
    set_arguments(kernel, arguments...);
    return [enqueue = enqueuer(kernel, range), kept = std::tuple(arguments...)] { enqueue(); };
  }

  // For the kernel NAME of kernels/NAME.cl.
  template <typename... Arguments>
  Action launch(const char* name, const Range& range, const Arguments&... arguments) const {
    return launch(build(kernel_source(name)), name, range, arguments...);
  }

  std::string device_name() const { return device.getInfo<CL_DEVICE_NAME>(); }
  void begin_case();
  void finish() const { queue.finish(); }
  void spoil_with(Action spoil) { spoilers_.push_back(std::move(spoil)); }
  // Sets every bit of the output buffers, which makes each real a NaN.
  void spoil_outputs() const { in_order(spoilers_)(); }

  const Settings settings;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;

 private:
  std::vector<Action> spoilers_;
};

}  // namespace plait::bench
