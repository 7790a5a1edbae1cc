// Recording, evaluating and destroying.
#include <thread>

#include "kompute/kompute_test.hpp"

namespace plait::test {
namespace {

using kp::OpAlgoDispatch;

class Sequences : public KomputeTest {
 protected:
  // Runs for some milliseconds, and then sets the tensor to 1.
  std::shared_ptr<kp::Algorithm> slow(const std::shared_ptr<kp::Tensor>& tensor) {
    static const auto spirv = shader(R"(
        layout(binding = 0) buffer X { float x[]; };
        void main() {
          float sum = x[i];
          for (int outer = 0; outer < 100; ++outer) {
            for (int k = 0; k < 30000; ++k) sum = sqrt(sum + k);
          }
          x[i] = sum > 0 ? 1 : 0;
        })");
    return manager.algorithm({tensor}, spirv);
  }
};
PLAIT_ON_KOMPUTE_DEVICES(Sequences);

TEST_P(Sequences, DispatchesRunInOrderWithThePushConstantsOfTheirRecording) {
  const auto algorithm = appender(x, 1);
  sequence->record<OpAlgoDispatch>(algorithm)->record<OpAlgoDispatch>(algorithm, Floats{2});
  EXPECT_REFUSED(sequence->record<OpAlgoDispatch>(algorithm, Floats{3, 3}), "given 8");
  sequence->record<kp::OpMemoryBarrier>(
      {x}, vk::AccessFlagBits::eTransferRead, vk::AccessFlagBits::eShaderWrite,
      vk::PipelineStageFlagBits::eTransfer, vk::PipelineStageFlagBits::eComputeShader);
  sequence->record<OpAlgoDispatch>(algorithm);
  algorithm->setPushConstants(Floats{9});
  sequence->eval();
  EXPECT_THAT(downloaded(x), Each(122));
}

TEST_P(Sequences, EachReplayUploadsWhatTheHostHoldsThen) {
  sequence->record<kp::OpSyncDevice>({x})->record<OpAlgoDispatch>(appender(x, 5));
  sequence->record<kp::OpSyncLocal>({x});
  for (int run = 0; run < 8; ++run) {
    x->data()[1] = run;
    EXPECT_EQ(sequence->eval(), sequence);
    EXPECT_EQ(x->data()[1], run * 10 + 5);
  }
}

TEST_P(Sequences, RecordAfterEvalStartsAfreshButRerecordTakesAll) {
  sequence->record<OpAlgoDispatch>(appender(x, 1))->eval();
  sequence->record<OpAlgoDispatch>(appender(x, 2))->eval();
  sequence->rerecord();
  sequence->eval();
  EXPECT_THAT(downloaded(x), Each(1212));
}

TEST_P(Sequences, EvalOfOneOperationAndClearDropTheOthers) {
  sequence->record<OpAlgoDispatch>(appender(x, 1))->eval<OpAlgoDispatch>(appender(x, 2));
  sequence->clear();
  sequence->eval()->evalAsync()->evalAwait();
  EXPECT_THAT(downloaded(x), Each(2));
}

TEST_P(Sequences, RunningOneRefusesWorkUntilAwaited) {
  sequence->evalAsync<OpAlgoDispatch>(appender(x, 1));
  EXPECT_TRUE(sequence->isRunning());
  EXPECT_REFUSED(sequence->eval(), "running");
  EXPECT_REFUSED(sequence->record<kp::OpSyncLocal>({x}), "running");
  EXPECT_REFUSED(sequence->evalAsync<kp::OpSyncLocal>({x}), "running");
  EXPECT_FALSE(sequence->evalAwait()->isRunning());
  sequence->eval();
  EXPECT_THAT(downloaded(x), Each(11));
}

TEST_P(Sequences, AfterATimeoutItCanBeAwaitedAgainOrGivenNewWork) {
  const auto algorithm = slow(x);
  const auto op =
      std::make_shared<Custom>([&](auto& commands) { algorithm->recordDispatch(commands); });
  // The scheduler may keep this thread off the processor for the whole dispatch.
  const auto time_out = [&] {
    for (int attempt = 0; attempt < 100 && !sequence->isRunning(); ++attempt) {
      op->calls.clear();
      sequence->evalAsync(op)->evalAwait(1);
    }
    EXPECT_EQ(op->calls, "(");
  };
  time_out();
  EXPECT_FALSE(sequence->evalAwait(60'000'000'000)->isRunning());
  EXPECT_EQ(op->calls, "()");

  const auto append = appender(x, 2);
  time_out();
  sequence->eval<OpAlgoDispatch>(append);
  EXPECT_EQ(op->calls, "()");
  EXPECT_THAT(downloaded(x), Each(12));
}

TEST_P(Sequences, DestroyingWaitsForWorkInFlight) {
  const auto visible = manager.tensor({0}, Types::eHost);
  sequence->evalAsync<OpAlgoDispatch>(slow(visible))->destroy();
  EXPECT_EQ((*visible)[0], 1);

  manager.sequence()->evalAsync<OpAlgoDispatch>(appender(visible, 2));
  EXPECT_EQ((*visible)[0], 12);
}

TEST_P(Sequences, WorkInFlightOutlivesItsTensorAndAlgorithm) {
  const auto doomed = manager.tensorT<float>(3, Types::eStorage);
  const auto algorithm = slow(doomed);
  sequence->record<OpAlgoDispatch>(algorithm)->record<kp::OpCopy>({doomed, x})->evalAsync();
  doomed->destroy();
  EXPECT_REFUSED(sequence->evalAwait()->eval(), "destroyed tensor");
  algorithm->destroy();
  EXPECT_REFUSED(sequence->eval(), "destroyed algorithm");
  EXPECT_THAT(downloaded(x), Each(1));
}

TEST_P(Sequences, HandlesOutliveTheirManager) {
  const auto algorithm = appender(x, 1);
  manager.destroy();
  manager.destroy();
  EXPECT_FALSE(x->isInit() || algorithm->isInit() || sequence->isInit());
  EXPECT_EQ(x->size(), 0U);
  EXPECT_THAT(x->vector(), testing::IsEmpty());
  EXPECT_REFUSED(sequence->eval(), "sequence has been destroyed");
  EXPECT_REFUSED(manager.sequence(), "manager has been destroyed");
  EXPECT_REFUSED(kp::Manager(GetParam()).sequence()->record<kp::OpSyncLocal>({x}),
                 "tensor has been destroyed");
}

TEST_P(Sequences, TimestampsEncloseEachOperation) {
  EXPECT_REFUSED(sequence->getTimestamps(), "no timestamps");
  const auto timed = manager.sequence(0, 2);
  timed->record<OpAlgoDispatch>(slow(x))->record<kp::OpSyncLocal>({x});
  EXPECT_REFUSED(timed->record<kp::OpSyncLocal>({x}), "for 2 operations");
  EXPECT_REFUSED(timed->getTimestamps(), "until it is evaluated");
  uint64_t before = 0;
  for (int run = 0; run < 4; ++run) {
    const std::vector<uint64_t> ticks = timed->evalAsync()->getTimestamps();
    timed->evalAwait();
    ASSERT_EQ(ticks.size(), 3U);
    EXPECT_TRUE(before < ticks[1] && ticks[0] < ticks[1] && ticks[1] <= ticks[2]);
    before = ticks[1];
  }
}

TEST_P(Sequences, EachFamilyIndexGivesAQueue) {
  EXPECT_REFUSED(manager.sequence(1), "queue index is 1");
  EXPECT_REFUSED(kp::Manager(1000), "device index is 1000");
  kp::Manager two(GetParam(), {0, is_vulkan() ? 0U : 2U}, {"VK_NO_SUCH_extension"});
  std::vector<std::shared_ptr<kp::Sequence>> running;
  const std::vector tensors{two.tensor({1}, Types::eHost), two.tensor({2}, Types::eHost)};
  for (const uint32_t queue : {0, 1}) {
    const auto algorithm = two.algorithm({tensors[queue]}, append_digit(), {}, {}, {3});
    running.push_back(two.sequence(queue)->evalAsync<OpAlgoDispatch>(algorithm));
  }
  for (const auto& other : running) other->evalAwait();
  EXPECT_EQ((*tensors[0])[0] + (*tensors[1])[0], 13 + 23);
}

TEST_P(Sequences, ManagersWorkOnSeveralThreads) {
  const auto work = [device = GetParam()] {
    kp::Manager own(device);
    const auto tensor = own.tensor({0}, Types::eHost);
    const auto steps = own.sequence();
    steps->record<OpAlgoDispatch>(own.algorithm({tensor}, append_digit(), {}, {}, {1}));
    for (int run = 0; run < 6; ++run) steps->eval();
    EXPECT_EQ((*tensor)[0], 111111);
  };
  const std::jthread first(work);
  const std::jthread second(work);
}

TEST_P(Sequences, CustomOperationRecordsThroughTensorsAndAlgorithms) {
  const auto algorithm = appender(x, 3);
  const auto op = std::make_shared<Custom>([&](const vk::CommandBuffer& commands) {
    x->recordCopyFromStagingToDevice(commands);
    commands.pipelineBarrier(vk::PipelineStageFlagBits::eTransfer,
                             vk::PipelineStageFlagBits::eComputeShader, {}, {}, {}, {});
    algorithm->recordBindCore(commands);
    algorithm->recordBindPush(commands);
    algorithm->recordDispatch(commands);
    kp::OpSyncLocal({x}).record(commands);
  });
  sequence->record(op)->eval()->eval()->eval()->evalAsync()->evalAwait();
  EXPECT_THAT(x->vector(), Each(3333));
  EXPECT_EQ(op->calls, "()()()()");
  EXPECT_REFUSED(algorithm->recordDispatch({}), "only in an operation's record method");
}

TEST_P(Sequences, OperationThatThrowsLeavesNoCommands) {
  const auto algorithm = appender(x, 2);
  const auto failing = std::make_shared<Custom>([&](const vk::CommandBuffer& commands) {
    algorithm->recordDispatch(commands);
    throw std::runtime_error("Never mind.");
  });
  sequence->record<OpAlgoDispatch>(appender(x, 1));
  EXPECT_REFUSED(sequence->record(failing), "Never mind.");
  sequence->record<OpAlgoDispatch>(appender(x, 3))->eval();
  EXPECT_THAT(downloaded(x), Each(13));
}

// As programs for either version of Kompute write one.
template <typename Element>
struct AppendSeven : OpAlgoDispatch {
  AppendSeven(const std::vector<std::shared_ptr<Element>>& list,
              const std::shared_ptr<kp::Algorithm>& algorithm)
      : OpAlgoDispatch(algorithm) {
    algorithm->rebuild(list, append_digit(), {}, {}, Floats{7});
  }
};

TEST_P(Sequences, DerivedOperationTakesEitherKindOfList) {
  sequence->eval<AppendSeven<kp::Tensor>>({x}, manager.algorithm());
  sequence->eval<AppendSeven<kp::Memory>>({x}, manager.algorithm());
  EXPECT_THAT(downloaded(x), Each(77));
}

}  // namespace
}  // namespace plait::test
