#include "core/program_variables.hpp"

#include "compiler/build.hpp"
#include "core/queue.hpp"

namespace plait::core {

std::shared_ptr<Buffer> make_program_variables(Device& device, const Module& module) {
  if (module.variable_bytes == 0 && !module.has_constructors) return nullptr;
  if (module.variable_bytes > device.info().max_allocation_bytes) {
    fail(ErrorKind::BuildFailed,
         "error: The program's variables take {} bytes, but the limit on {} is {}.\n",
         module.variable_bytes, device.info().name, device.info().max_allocation_bytes);
  }
  auto buffer = std::make_shared<Buffer>(std::max<uint64_t>(module.variable_bytes, 1),
                                         StorageOptions{.starts_zeroed = true});
  const std::shared_ptr<const Module> initializer = compiler::build_initializer(module);
  if (!initializer) return buffer;

  const std::shared_ptr<Queue> queue = Queue::create(device);
  std::shared_ptr<Variants> code;
  for (size_t kernel = 0; kernel < initializer->kernels.size(); ++kernel) {
    code = std::make_shared<Variants>(device, initializer, kernel, VariantMode::Never, buffer);
    queue->launch(Kernel({code}), Grid());
  }
  queue->finish();
  // A constructor may have kept the address of a constant in its code, which holds the buffer.
  return {code, buffer.get()};
}

}  // namespace plait::core
