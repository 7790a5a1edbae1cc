#pragma once

#include "api/kompute/storage.hpp"

namespace plait::kompute {

// A shader's kernel, with a tensor or an image for each resource that it uses.
class Pipeline final : public abi::Pipeline,
                       public Resource,
                       public std::enable_shared_from_this<Pipeline> {
 public:
  struct Use {
    std::shared_ptr<Storage> storage;
    bool may_write = false;
  };

  // Throws InvalidArgument unless the bindings suit the shader.
  Pipeline(std::span<abi::Storage* const> bindings, std::span<const uint32_t> spirv,
           const abi::RawValues& specialization);

  std::span<const Use> uses() const { return uses_; }
  uint32_t push_bytes() const { return interface().push_bytes; }
  // Push constants that the shader has and `push` lacks are zero.
  const core::Kernel& kernel_with(ByteView push);
  Grid grid(const kp::Workgroup& groups) const;

  void destroy() override;

 private:
  const ShaderInterface& interface() const { return kernel_->info().shader.value(); }
  void bind(const ShaderResource& resource, std::span<abi::Storage* const> bindings);

  std::optional<core::Kernel> kernel_;
  std::vector<Use> uses_;
};

}  // namespace plait::kompute
