#pragma once

#include <typeinfo>

#include "kompute/operations/OpMemoryBarrier.hpp"
#include "kompute/operations/OpMult.hpp"
#include "kompute/operations/OpTensorCopy.hpp"
#include "kompute/operations/OpTensorSyncDevice.hpp"
#include "kompute/operations/OpTensorSyncLocal.hpp"

namespace kp {

// Operations that are recorded once and evaluated any number of times. They take effect in order,
// and so do the evaluations of all sequences on one queue.
class Sequence : public std::enable_shared_from_this<Sequence> {
 public:
  // For Manager.
  explicit Sequence(std::unique_ptr<detail::Commands> commands) : mCommands(std::move(commands)) {}
  // On a queue of the program's own Vulkan device.
  Sequence(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
           const std::shared_ptr<vk::Device>& device, const std::shared_ptr<vk::Queue>& queue,
           uint32_t familyIndex, uint32_t totalTimestamps = 0)
      : Sequence(detail::borrow(physicalDevice, device, queue, familyIndex)
                     ->make_commands(0, totalTimestamps)) {}
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;

  // The first one after an evaluation starts a new recording.
  std::shared_ptr<Sequence> record(std::shared_ptr<OpBase> op) {
    const bool custom = isCustom(detail::alive(op, "The operation to record is null."));
    begin();
    recordCommands(*op, custom);
    if (custom) mCustom.push_back(op);
    mOperations.push_back(std::move(op));
    return shared_from_this();
  }

  std::shared_ptr<Sequence> eval() {
    prepareEvaluation();
    finishEvaluation([&] {
      mCommands->run();
      return true;
    });
    return shared_from_this();
  }
  std::shared_ptr<Sequence> evalAsync() {
    prepareEvaluation();
    finishEvaluation([&] {
      mCommands->start();
      return false;
    });
    return shared_from_this();
  }
  // After a timeout the sequence is still running: it can be awaited again, or given new work.
  std::shared_ptr<Sequence> evalAwait(uint64_t nanoseconds = UINT64_MAX) {
    if (isRunning()) finishEvaluation([&] { return mCommands->wait(nanoseconds); });
    if (isRunning()) mState = State::TimedOut;
    return shared_from_this();
  }

  // These drop all other operations.
  std::shared_ptr<Sequence> eval(std::shared_ptr<OpBase> op) {
    return recordAlone(std::move(op)).eval();
  }
  std::shared_ptr<Sequence> evalAsync(std::shared_ptr<OpBase> op) {
    return recordAlone(std::move(op)).evalAsync();
  }

  // Each also makes the operation itself, from a list or an algorithm and further arguments.
#define PLAIT_MAKE_OPERATION(method)                                                         \
  template <typename Op, typename... Args>                                                   \
  std::shared_ptr<Sequence> method(MemoryList memObjects, Args&&... args) {                  \
    return method(std::make_shared<Op>(std::move(memObjects), std::forward<Args>(args)...)); \
  }                                                                                          \
  template <typename Op, typename... Args>                                                   \
  std::shared_ptr<Sequence> method(std::shared_ptr<Algorithm> algorithm, Args&&... args) {   \
    return method(std::make_shared<Op>(algorithm, std::forward<Args>(args)...));             \
  }
  PLAIT_MAKE_OPERATION(record)
  PLAIT_MAKE_OPERATION(eval)
  PLAIT_MAKE_OPERATION(evalAsync)
#undef PLAIT_MAKE_OPERATION

  void begin() {
    if (isRecording()) return;
    end();
    mCommands->clear();
    mIsRecording = true;
  }
  void end() {
    commands();
    if (mState == State::Running) {
      throw std::runtime_error("The sequence is running: call evalAwait first.");
    }
    mIsRecording = false;
  }
  // Drops the operations, and their commands unless those are still being recorded: then it only
  // ends the recording, as Kompute's does.
  void clear() {
    if (isInit() && !isRecording()) mCommands->clear();
    mIsRecording = false;
    mOperations.clear();
    mCustom.clear();
  }
  // Records all operations since the last `clear` again, with their algorithms as they are now.
  void rerecord() {
    end();
    begin();
    for (const std::shared_ptr<OpBase>& op : mOperations) recordCommands(*op, isCustom(*op));
  }

  // One before the first operation and one after each, in ticks of limits.timestampPeriod.
  std::vector<uint64_t> getTimestamps() { return commands().timestamps(); }

  bool isRecording() const { return mIsRecording; }
  bool isRunning() const { return mState != State::Idle; }
  bool isInit() const { return mCommands != nullptr; }
  // Waits for work in flight.
  void destroy() {
    mCommands.reset();
    mState = State::Idle;
    mAwaited.clear();
    clear();
  }

 private:
  enum class State { Idle, Running, TimedOut };
  using Operations = std::vector<std::shared_ptr<OpBase>>;

  // Built-in operations need no raw command buffer, and no calls around an evaluation.
  static bool isCustom(const OpBase& op) {
#ifdef __cpp_rtti
    for (const std::type_info* builtIn :
         {&typeid(OpAlgoDispatch), &typeid(OpSyncDevice), &typeid(OpSyncLocal), &typeid(OpCopy),
          &typeid(OpTensorCopy), &typeid(OpMult), &typeid(OpMemoryBarrier)}) {
      if (typeid(op) == *builtIn) return false;
    }
#endif
    static_cast<void>(op);
    return true;
  }

  detail::Commands& commands() const {
    return detail::alive(mCommands, "The sequence has been destroyed.");
  }

  void recordCommands(OpBase& op, bool custom) {
    mCommands->record([&op](VkCommandBuffer handle) { op.record(vk::CommandBuffer(handle)); },
                      custom);
  }

  Sequence& recordAlone(std::shared_ptr<OpBase> op) {
    end();
    clear();
    record(std::move(op));
    return *this;
  }

  void prepareEvaluation() {
    end();
    for (const std::shared_ptr<OpBase>& op : mCustom) op->preEval(vk::CommandBuffer());
    mAwaited.insert(mAwaited.end(), mCustom.begin(), mCustom.end());
  }

  // `advance` returns whether the work has completed. If it throws, the sequence is left idle.
  template <typename Advance>
  void finishEvaluation(const Advance& advance) {
    Operations awaited = std::move(mAwaited);
    mState = State::Idle;
    if (advance()) {
      for (const std::shared_ptr<OpBase>& op : awaited) op->postEval(vk::CommandBuffer());
    } else {
      mAwaited = std::move(awaited);
      mState = State::Running;
    }
  }

  Operations mOperations;
  Operations mCustom;   // Those among them.
  Operations mAwaited;  // Those that have had their preEval and not yet their postEval.
  State mState = State::Idle;
  bool mIsRecording = false;
  std::unique_ptr<detail::Commands> mCommands;  // Last, so that it waits before anything goes.
};

}  // namespace kp
