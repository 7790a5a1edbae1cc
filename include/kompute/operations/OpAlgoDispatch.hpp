#pragma once

#include "kompute/operations/OpBase.hpp"

namespace kp {

// Runs an algorithm with the workgroup and push constants that it has when this is recorded. Push
// constants given here become the algorithm's at that moment.
class OpAlgoDispatch : public detail::RecordedOp {
 public:
  template <typename T = float>
  OpAlgoDispatch(const std::shared_ptr<Algorithm>& algorithm,
                 const std::vector<T>& pushConstants = {})
      : mAlgorithm(algorithm), mPush(pushConstants) {
    detail::alive(algorithm, "The algorithm of a dispatch is null.");
  }

  void record(const vk::CommandBuffer& commandBuffer) override {
    if (!mPush.bytes.empty()) {
      mAlgorithm->setPushConstants(mPush.bytes.data(), mPush.bytes.size(), 1);
    }
    mAlgorithm->recordDispatch(commandBuffer);
  }

 private:
  std::shared_ptr<Algorithm> mAlgorithm;
  detail::RawValues mPush;
};

}  // namespace kp
