// Plait's declarations against ggml's public headers. The other tests go through the private
// tables.
#include "api/ggml/abi.hpp"

#include "ggml/ggml_test.hpp"

namespace plait::test {
namespace {

namespace abi = ggml::abi;

#define EXPECT_SAME_PLACE(Ours, member, Theirs, their_member)             \
  EXPECT_EQ(offsetof(abi::Ours, member), offsetof(Theirs, their_member)); \
  EXPECT_EQ(sizeof(abi::Ours::member), sizeof(Theirs::their_member))

TEST(Abi, ATensorIsLaidOutAsInGgml) {
  EXPECT_EQ(sizeof(abi::Tensor), sizeof(ggml_tensor));
#define CHECK_MEMBER(member) EXPECT_SAME_PLACE(Tensor, member, ggml_tensor, member)
  CHECK_MEMBER(type);
  CHECK_MEMBER(buffer);
  CHECK_MEMBER(ne);
  CHECK_MEMBER(nb);
  CHECK_MEMBER(op);
  CHECK_MEMBER(op_params);
  CHECK_MEMBER(flags);
  CHECK_MEMBER(src);
  CHECK_MEMBER(view_src);
  CHECK_MEMBER(view_offs);
  CHECK_MEMBER(data);
  CHECK_MEMBER(name);
  EXPECT_SAME_PLACE(TypeTraits, to_float, ggml_type_traits, to_float);
}

TEST(Abi, PropertiesAndConstantsAreGgmls) {
  EXPECT_EQ(sizeof(abi::DeviceProperties), sizeof(ggml_backend_dev_props));
  EXPECT_SAME_PLACE(DeviceProperties, type, ggml_backend_dev_props, type);
  EXPECT_SAME_PLACE(DeviceProperties, device_id, ggml_backend_dev_props, device_id);
  EXPECT_EQ(offsetof(abi::DeviceProperties, has_events),
            offsetof(ggml_backend_dev_props, caps.events));
  EXPECT_EQ(abi::Tensor::output_flag, GGML_TENSOR_FLAG_OUTPUT);
  EXPECT_EQ(abi::Tensor::compute_flag, GGML_TENSOR_FLAG_COMPUTE);
  EXPECT_EQ(static_cast<int>(abi::Usage::Weights), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  EXPECT_EQ(static_cast<int>(abi::DeviceType::IntegratedGpu), GGML_BACKEND_DEVICE_TYPE_IGPU);
  EXPECT_EQ(static_cast<int>(abi::Status::AllocationFailed), GGML_STATUS_ALLOC_FAILED);
}

}  // namespace
}  // namespace plait::test
