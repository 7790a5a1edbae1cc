#pragma once

#include "kompute/MemoryList.hpp"

namespace kp {

// A shader, with tensor i at binding i of set 0. Constants are raw bytes: element i of the
// specialization constants has constant_id i. It is built for the device of its tensors.
class Algorithm {
 public:
  // With no tensors or no SPIR-V it is empty, until `rebuild`.
  template <typename S = float, typename P = float>
  Algorithm(const std::shared_ptr<vk::Device>& /*device*/, MemoryList memObjects = {},
            const std::vector<uint32_t>& spirv = {}, const Workgroup& workgroup = {},
            const std::vector<S>& specializationConstants = {},
            const std::vector<P>& pushConstants = {}) {
    if (memObjects.empty() || spirv.empty()) return;
    rebuild(std::move(memObjects), spirv, workgroup, specializationConstants, pushConstants);
  }
  Algorithm(const Algorithm&) = delete;
  Algorithm& operator=(const Algorithm&) = delete;

  // Empty constants leave the old ones. What has been recorded stays as it was, and so does the
  // algorithm if this throws.
  template <typename S = float, typename P = float>
  void rebuild(MemoryList memObjects, const std::vector<uint32_t>& spirv,
               const Workgroup& workgroup = {}, const std::vector<S>& specializationConstants = {},
               const std::vector<P>& pushConstants = {}) {
    build(std::move(memObjects), spirv, workgroup,
          specializationConstants.empty() ? mSpecialization
                                          : detail::RawValues(specializationConstants),
          pushConstants.empty() ? mPush : detail::RawValues(pushConstants));
  }

  bool isInit() const { return mPipeline != nullptr; }
  void destroy() {
    if (mPipeline) mPipeline->destroy();
    mPipeline.reset();
  }

  // With an x of zero, it becomes {minSize, 1, 1}. A y or z of zero becomes 1.
  void setWorkgroup(const Workgroup& workgroup, uint32_t minSize = 1) {
    mWorkgroup = workgroup[0] != 0 ? workgroup : Workgroup{{minSize, 1, 1}};
    for (uint32_t& count : mWorkgroup) count = count != 0 ? count : 1;
  }
  const Workgroup& getWorkgroup() const { return mWorkgroup; }

  // Their size in bytes cannot change.
  void setPushConstants(const void* data, size_t count, size_t elementBytes) {
    if (count * elementBytes != mPush.bytes.size()) {
      throw std::runtime_error(
          "The algorithm was built with " + std::to_string(mPush.bytes.size()) +
          " bytes of push constants, but was given " + std::to_string(count * elementBytes) + ".");
    }
    mPush = detail::RawValues(data, count, elementBytes);
  }
  template <typename T>
  void setPushConstants(const std::vector<T>& values) {
    setPushConstants(values.data(), values.size(), sizeof(T));
  }
  template <typename T>
  std::vector<T> getPushConstants() const {
    return mPush.as<T>();
  }
  template <typename T>
  std::vector<T> getSpecializationConstants() const {
    return mSpecialization.as<T>();
  }

  const std::vector<std::shared_ptr<Memory>>& getMemObjects() const { return mMemObjects; }
  const std::vector<std::shared_ptr<Tensor>>& getTensors() {
    if (mTensors.empty()) mTensors = mMemObjects;
    return mTensors;
  }

  // For the `record` of an operation. Only raw Vulkan commands need the first two.
  void recordBindCore(const vk::CommandBuffer& commandBuffer) {
    detail::commands_of(commandBuffer).bind(pipeline(), mPush);
  }
  void recordBindPush(const vk::CommandBuffer& commandBuffer) { recordBindCore(commandBuffer); }
  void recordDispatch(const vk::CommandBuffer& commandBuffer) {
    detail::commands_of(commandBuffer).dispatch(pipeline(), mPush, mWorkgroup);
  }

 private:
  void build(MemoryList memObjects, const std::vector<uint32_t>& spirv, const Workgroup& workgroup,
             detail::RawValues specialization, detail::RawValues push) {
    memObjects.requireAtLeast(1, "An algorithm");
    std::vector<detail::Storage*> bindings;
    bindings.reserve(memObjects.size());
    for (const std::shared_ptr<Memory>& memory : memObjects) bindings.push_back(&memory->storage());
    mPipeline = detail::make_pipeline(bindings, spirv, specialization, push.bytes.size());
    setWorkgroup(workgroup, memObjects[0]->size());
    mMemObjects = std::move(memObjects);
    mTensors.clear();
    mSpecialization = std::move(specialization);
    mPush = std::move(push);
  }

  detail::Pipeline& pipeline() const {
    return detail::alive(mPipeline, mMemObjects.empty()
                                        ? "The algorithm is empty: it needs tensors and SPIR-V."
                                        : "The algorithm has been destroyed.");
  }

  std::shared_ptr<detail::Pipeline> mPipeline;
  MemoryList mMemObjects;
  std::vector<std::shared_ptr<Tensor>> mTensors;  // The same, once asked for.
  Workgroup mWorkgroup{};
  detail::RawValues mSpecialization;
  detail::RawValues mPush;
};

}  // namespace kp
