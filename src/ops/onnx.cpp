#include "ops/onnx.hpp"

#include <cstring>

#include "ops/onnx_runtime.hpp"

namespace plait::ops {
namespace {

namespace ort = onnx_runtime;
using Port = OnnxModel::Port;

// ONNX's numbers, in the order of Type.
constexpr std::array element_types{21, 2, 4, 12, 13, 22, 3, 5, 6, 7, 17, 19, 10, 1, 11, 16, 14, 15};

// These last as long as the process.
struct Shared {
  ort::Environment* environment = nullptr;
  ort::MemoryInfo* host_memory = nullptr;
  ort::Allocator* allocator = nullptr;

  static const Shared& get() {
    static const Shared shared = [] {
      constexpr int logs_only_fatal_errors = 4;
      Shared made;
      ort::call(ort::create_environment, logs_only_fatal_errors, "plait", &made.environment);
      ort::call(ort::disable_telemetry, made.environment);
      ort::call(ort::describe_host_memory, 0, 0, &made.host_memory);
      ort::call(ort::default_allocator, &made.allocator);
      return made;
    }();
    return shared;
  }
};

ort::Owned<ort::Value> wrap(const Port& port, std::byte* contents) {
  const std::vector<int64_t> shape = port.tensor.shape();
  return ort::make<ort::Value>(ort::wrap_tensor, Shared::get().host_memory, contents,
                               port.tensor.bytes(), shape.data(), shape.size(),
                               element_types[static_cast<size_t>(port.tensor.type)]);
}

void expect_packed(const Port& port) {
  const std::vector<int64_t> shape = port.tensor.shape();
  const std::vector<Extent> sizes(shape.begin(), shape.end());
  expect(port.tensor.has_strides_of(Tensor::packed(port.tensor.type, sizes)),
         Misfit::Aspect::Layout,
         "The model's tensor '{}' must be packed, with its last dimension adjacent.", port.name);
}

std::vector<std::string> names_in(ort::Session* session, auto count_function, auto name_function) {
  size_t count = 0;
  ort::call(count_function, session, &count);
  std::vector<std::string> names;
  for (size_t index = 0; index < count; ++index) {
    char* name = nullptr;
    ort::call(name_function, session, index, Shared::get().allocator, &name);
    names.emplace_back(name);
    ort::call(ort::free_memory, Shared::get().allocator, name);
  }
  return names;
}

// The arguments of one side of a run.
struct Side {
  Side(std::span<const Port> ports, ByteView offsets, std::span<std::byte> contents) {
    for (const Port& port : ports) {
      uint64_t offset = 0;
      std::memcpy(&offset, offsets.data() + names.size() * sizeof offset, sizeof offset);
      const uint64_t bytes = port.tensor.bytes();
      if (offset > contents.size() || bytes > contents.size() - offset) {
        fail(ErrorKind::InvalidArgument,
             "The tensor '{}' has {} bytes at offset {}, past the end of its buffer ({} bytes).",
             port.name, bytes, offset, contents.size());
      }
      if (const int size = std::max(bits_of(port.tensor.type) / 8, 1); offset % size != 0) {
        fail(ErrorKind::InvalidArgument,
             "The offset of the tensor '{}' ({}) is not a multiple of {}.", port.name, offset,
             size);
      }
      names.push_back(port.name.c_str());
      values.push_back(owners.emplace_back(wrap(port, contents.data() + offset)).get());
    }
  }

  std::vector<const char*> names;
  std::vector<ort::Value*> values;
  std::vector<ort::Owned<ort::Value>> owners;
};

}  // namespace

bool has_onnx() {
  return ort::table() != nullptr;
}

struct OnnxModel::State {
  void load(ByteView model);
  void check_names() const;

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Initializer> initializers;
  std::vector<ort::Owned<ort::Value>> initial_values;
  ort::Owned<ort::Session> session;  // Last, since it points into the two above.
};

void OnnxModel::State::load(ByteView model) try {
  const auto options = ort::make<ort::SessionOptions>(ort::create_options);
  for (Initializer& it : initializers) {
    ort::Value* value = initial_values.emplace_back(wrap(it, it.contents.data())).get();
    ort::call(ort::add_initializer, options.get(), it.name.c_str(), value);
  }
  session = ort::make<ort::Session>(ort::create_session, Shared::get().environment, model.data(),
                                    model.size(), options.get());
} catch (const Error& error) {
  throw Misfit(Misfit::Aspect::Attribute, fmt::format("The model does not load. {}", error.what()));
}

void OnnxModel::State::check_names() const {
  for (const std::string& name : names_in(session.get(), ort::count_inputs, ort::name_input)) {
    expect(std::ranges::count(inputs, name, &Port::name) == 1, Misfit::Aspect::Attribute,
           "The model's input '{}' must be given once.", name);
  }
  const auto offered = names_in(session.get(), ort::count_outputs, ort::name_output);
  for (const Port& port : outputs) {
    expect(std::ranges::count(offered, port.name) != 0, Misfit::Aspect::Attribute,
           "The model has no output '{}', only {}.", port.name, offered);
  }
}

OnnxModel::OnnxModel(ByteView model, std::vector<Port> inputs, std::vector<Port> outputs,
                     std::vector<Initializer> initializers)
    : state_(new State{std::move(inputs), std::move(outputs), std::move(initializers)}) {
  std::ranges::for_each(state_->inputs, expect_packed);
  std::ranges::for_each(state_->outputs, expect_packed);
  std::ranges::for_each(state_->initializers, expect_packed);
  state_->load(model);
  state_->check_names();
}

void OnnxModel::infer(Plan& plan, const Buffers& buffers) const {
  plan.call_host({{buffers.input_offsets},
                  {buffers.inputs},
                  {buffers.output_offsets},
                  {buffers.outputs, core::Access::ReadWrite}},
                 [state = state_](std::span<const std::span<std::byte>> bytes) {
                   const Side in(state->inputs, bytes[0], bytes[1]);
                   Side out(state->outputs, bytes[2], bytes[3]);
                   ort::call(ort::run, state->session.get(), nullptr, in.names.data(),
                             in.values.data(), in.names.size(), out.names.data(), out.names.size(),
                             out.values.data());
                 });
}

}  // namespace plait::ops
