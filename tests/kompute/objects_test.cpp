// Tensors, images and algorithms.
#include <numeric>

#include "kompute/kompute_test.hpp"

namespace plait::test {
namespace {

using DataTypes = kp::Memory::DataTypes;

class Memories : public KomputeTest {};
class Algorithms : public KomputeTest {};
PLAIT_ON_KOMPUTE_DEVICES(Memories);
PLAIT_ON_KOMPUTE_DEVICES(Algorithms);

TEST_P(Memories, DeviceTensorHasTwoCopiesThatOnlySyncsJoin) {
  x->setData({1, 2, 3});
  sequence->eval<kp::OpAlgoDispatch>(appender(x, 7));
  EXPECT_THAT(x->vector(), ElementsAre(1, 2, 3));
  EXPECT_THAT(downloaded(x), Each(7));
}

TEST_P(Memories, HostTensorHasOneCopy) {
  for (const Types type : {Types::eHost, Types::eDeviceAndHost}) {
    const auto tensor = manager.tensor({1, 2}, type);
    (*tensor)[1] = 5;
    sequence->eval<kp::OpAlgoDispatch>(appender(tensor, 7));
    EXPECT_THAT(tensor->vector(), ElementsAre(17, 57));
  }
}

TEST_P(Memories, StorageTensorDropsItsDataAndIsDrainedByACopy) {
  const auto hidden = manager.tensor({1, 2, 3}, Types::eStorage);
  EXPECT_TRUE(hidden->isInit());
  EXPECT_EQ(hidden->data(), nullptr);
  run(appender(hidden, 4));
  sequence->eval<kp::OpTensorCopy>({hidden, x});
  EXPECT_THAT(x->vector(), Each(0));
  EXPECT_THAT(downloaded(x), Each(4));
}

TEST_P(Memories, WithoutDataTheyHoldZerosEvenInReusedMemory) {
  constexpr size_t count = 100'000;
  run(appender(manager.tensor(Floats(count, 1)), 1));
  EXPECT_EQ(manager.tensorT<float>(count)->vector(), Floats(count));
  EXPECT_EQ(downloaded(manager.tensor(Floats(count, 1))), Floats(count));
  EXPECT_THAT(downloaded(manager.image(Floats(6, 1), 3, 2, 1)), Each(0));
}

TEST_P(Memories, BracesAreValuesAndANumberIsASize) {
  EXPECT_THAT(manager.tensorT<uint32_t>({3})->vector(), ElementsAre(3));
  EXPECT_THAT(manager.tensorT<uint32_t>(3)->vector(), ElementsAre(0, 0, 0));
}

TEST_P(Memories, LargeDataArrivesWhole) {
  Floats data(1'000'003);
  std::iota(data.begin(), data.end(), 0);
  const auto tensor = manager.tensor(data);
  sequence->eval<kp::OpSyncDevice>({tensor});
  tensor->setData(Floats(data.size()));
  EXPECT_TRUE(downloaded(tensor) == data);
}

TEST_P(Memories, CopyOfTheHostsCopyComesInOrder) {
  const auto target = manager.tensor({9, 9, 9});
  x->setData({1, 2, 3});
  sequence->record<kp::OpSyncDevice>({x})->record<kp::OpAlgoDispatch>(appender(x, 4));
  sequence->record<kp::OpCopy>({x, target})->eval();
  EXPECT_THAT(target->vector(), ElementsAre(1, 2, 3));
  sequence->record<kp::OpCopy>({x, target})->record<kp::OpSyncLocal>({target})->eval();
  EXPECT_THAT(target->vector(), ElementsAre(14, 24, 34));
}

TEST_P(Memories, RebuiltTensorHasNewContentsAndNeedsANewAlgorithm) {
  const auto old = appender(x, 1);
  x->rebuild(Floats{1, 2}.data(), 2, sizeof(float));
  EXPECT_REFUSED(sequence->eval<kp::OpAlgoDispatch>(old), "destroyed or rebuilt");
  run(appender(x, 3));
  EXPECT_THAT(x->vector(), ElementsAre(13, 23));
}

TEST_P(Memories, ShadersReadAndWriteImagesOfEveryMemoryType) {
  const auto spirv = shader(R"(
      layout(binding = 0, rgba8ui) uniform uimage2D picture;
      void main() {
        const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        imageStore(picture, at, imageLoad(picture, at).wzyx + at.y);
      })");
  for (const Types type : {Types::eDevice, Types::eHost, Types::eDeviceAndHost}) {
    const auto image = manager.imageT<uint8_t>({1, 2, 3, 4, 5, 6, 7, 8}, 1, 2, 4, type);
    run(manager.algorithm({image}, spirv, {1, 2}));
    EXPECT_THAT(image->vector(), ElementsAre(4, 3, 2, 1, 9, 8, 7, 6));
  }
}

TEST_P(Memories, CopiesPassThroughImages) {
  const auto from = manager.tensor({1, 2, 3});
  const auto image = manager.image(3, 1, 1, Types::eStorage);
  sequence->record<kp::OpSyncDevice>({from})->record<kp::OpCopy>({from, image});
  sequence->record<kp::OpCopy>({image, x})->eval();
  EXPECT_THAT(downloaded(x), ElementsAre(1, 2, 3));
}

TEST_P(Memories, BadOnesAreRefused) {
  EXPECT_REFUSED(manager.tensor(Floats()), "zero-sized");
  EXPECT_REFUSED(manager.tensorT<char>(uint64_t{1} << 32), "more than 4294967295 elements");
  EXPECT_REFUSED(manager.tensor(1 << 30, 1 << 20, DataTypes::eCustom), "1125899906842624 bytes");
  EXPECT_REFUSED(x->setData({1, 2}), "8 bytes for memory of 12");
  EXPECT_REFUSED(manager.image(2, 2, 3), "not 3");
  EXPECT_REFUSED(manager.image(2, 2, 1, DataTypes::eDouble), "eDouble");
  EXPECT_REFUSED(manager.image(Floats(3), 2, 2, 1), "only 3");
  EXPECT_REFUSED(manager.image(1, 1, 1, vk::ImageTiling::eOptimal, Types::eHost), "optimal tiling");
}

TEST_P(Memories, BadCopiesAndSyncsAreRefused) {
  EXPECT_REFUSED(kp::OpSyncLocal(kp::MemoryList()), "at least 1");
  EXPECT_REFUSED(sequence->eval<kp::OpSyncLocal>({x, x, nullptr}), "null");
  EXPECT_REFUSED(sequence->eval<kp::OpCopy>({x}), "at least 2");
  EXPECT_REFUSED(kp::OpTensorCopy({x, manager.tensor({1})}), "from 3 elements");
  EXPECT_REFUSED(sequence->eval<kp::OpCopy>({x, manager.tensorT<int>(3)}), "eFloat to eInt");
  EXPECT_REFUSED(sequence->eval<kp::OpCopy>({manager.image(1, 2, 1), manager.image(2, 1, 1)}),
                 "from 1 x 2 to 2 x 1");
}

TEST_P(Algorithms, WorkgroupDefaultsToTheFirstTensor) {
  const auto groups = [&](const kp::Workgroup& given) {
    return manager.algorithm({x}, append_digit(), given, {}, {1})->getWorkgroup();
  };
  EXPECT_THAT(groups({0, 5, 5}), ElementsAre(3, 1, 1));
  EXPECT_THAT(groups({2, 0, 4}), ElementsAre(2, 1, 4));
}

TEST_P(Algorithms, MoreGroupsThanVulkanPromisesAllRun) {
  const auto many = manager.tensorT<float>(200'001);
  run(appender(many, 1));
  EXPECT_TRUE(many->vector() == Floats(200'001, 1));
}

TEST_P(Algorithms, RunningPastABufferHarmsNoNeighbour) {
  const auto neighbour = manager.tensor({5, 5, 5});
  sequence->eval<kp::OpSyncDevice>({neighbour});
  run(manager.algorithm({x}, append_digit(), {50'000}, {}, {1}));
  EXPECT_THAT(x->vector(), Each(1));
  EXPECT_THAT(downloaded(neighbour), Each(5));
}

TEST_P(Algorithms, ConstantsAreRawBytesAndTellCachedCodeApart) {
  const auto spirv = shader(R"(
      layout(constant_id = 0) const uint first = 1;
      layout(constant_id = 1) const uint second = 7;
      layout(push_constant) uniform P { float scale; uint add; };
      layout(binding = 0) buffer X { uint x[]; };
      void main() { x[0] = first; x[1] = second; x[2] = uint(scale * 2) + add; })");
  struct Push {
    float scale;
    uint32_t add;
  };
  const auto out = manager.tensorT<uint32_t>(3);
  run(manager.algorithm<float, Push>({out}, spirv, {1}, {2}, {{1.5, 10}}));
  EXPECT_THAT(out->vector(), ElementsAre(0x40000000, 7, 13));
  run(manager.algorithm<uint32_t, float>({out}, spirv, {1}, {4, 5, 6}, {3}));
  EXPECT_THAT(out->vector(), ElementsAre(4, 5, 6));
}

TEST_P(Algorithms, OneTensorMayBeBoundTwice) {
  const auto spirv = shader(R"(
      layout(binding = 0) coherent buffer A { float a[]; };
      layout(binding = 1) coherent buffer B { float b[]; };
      void main() { b[i] = a[i] + 2; })");
  const auto other = manager.tensorT<float>(3);
  run(manager.algorithm({x, other}, spirv));
  run(manager.algorithm({other, other}, spirv));
  EXPECT_THAT(other->vector(), Each(4));
}

TEST_P(Algorithms, RebuildKeepsConstantsRevivesAndIsAllOrNothing) {
  const auto algorithm = appender(x, 6);
  algorithm->destroy();
  EXPECT_REFUSED(run(algorithm), "algorithm has been destroyed");
  const auto other = manager.tensor({1});
  algorithm->rebuild({other}, append_digit());
  EXPECT_REFUSED(algorithm->rebuild({x}, {1, 2, 3, 4, 5, 6}), "SPIR-V");
  run(algorithm);
  EXPECT_THAT(other->vector(), ElementsAre(16));
  EXPECT_THAT(algorithm->getTensors(), ElementsAre(other));
}

TEST_P(Algorithms, OpMultFillsAnEmptyOne) {
  const auto algorithm = manager.algorithm();
  EXPECT_REFUSED(sequence->record<kp::OpAlgoDispatch>(algorithm), "empty");
  EXPECT_REFUSED(sequence->record<kp::OpMult>({x, x}, algorithm), "given 2");
  const std::vector<std::shared_ptr<kp::Tensor>> tensors{manager.tensor({1, 2, 3}),
                                                         manager.tensor({4, 5, 6}), x};
  sequence->record<kp::OpTensorSyncDevice>(tensors)->record<kp::OpMult>(tensors, algorithm)->eval();
  EXPECT_THAT(downloaded(x), ElementsAre(4, 10, 18));
}

TEST_P(Algorithms, ErrorsNameTheirCause) {
  const auto build = [&](const std::string& layout, const std::string& block) {
    manager.algorithm({x}, shader(layout + " buffer Data {" + block + "}; void main() { y = 1; }"));
  };
  EXPECT_REFUSED(build("layout(binding = 1)", "float y;"), "binding 1 ('Data'), which is missing");
  EXPECT_REFUSED(build("layout(set = 1, binding = 0)", "float y;"), "of set 1");
  EXPECT_REFUSED(build("layout(binding = 0)", "vec4 v; float y;"),
                 "12 bytes is too small for the block of 20");
  EXPECT_REFUSED(build("layout(local_size_x = 65536) in; layout(binding = 0)", "float y;"),
                 "local size is 65536 x 1 x 1");
  EXPECT_REFUSED(build("layout(binding = 0)", "float z;"), "'y' : undeclared identifier");
  EXPECT_REFUSED(manager.algorithm({manager.image(1, 1, 1)}, append_digit()), "given an image");
  EXPECT_REFUSED(run(manager.algorithm({x}, append_digit(), {~0U, ~0U, ~0U}, {}, {1})),
                 "more invocations");

  std::vector<uint32_t> spirv = append_digit();
  constexpr uint32_t op_capability = 0x20011;
  constexpr uint32_t sparse_residency = 41;
  spirv.insert(spirv.begin() + 5, {op_capability, sparse_residency});
  if (!is_vulkan()) EXPECT_REFUSED(manager.algorithm({x}, spirv), "SparseResidency");
}

TEST(KomputeLog, FormatsWithoutFmt) {
  testing::internal::CaptureStdout();
  KP_LOG_DEBUG("hidden {}", 1);
  KP_LOG_WARN("{} {:.1f} {} {:#x} {} {}", -1, 2.25, 0.1F, size_t{255}, "a {}", true);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "[warn] -1 2.2 0.1 0xff a {} true\n");
}

}  // namespace
}  // namespace plait::test
