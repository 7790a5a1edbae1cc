#include "compiler/building.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

template <typename T>
std::vector<T> column(const KernelInfo& kernel, T Parameter::* field) {
  std::vector<T> values;
  values.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) values.push_back(parameter.*field);
  return values;
}

TEST(KernelInfo, ParametersHaveNaturalSlotsAndTheirDeclarations) {
  const KernelInfo kernel = build(R"(
    typedef struct { char c; long l; } Pair;
    kernel void k(uchar a, global const unsigned int* restrict b, float3 c, local volatile float* d,
                  constant char* e, float f, Pair g) {})")
                                .module->kernels.at(0);
  using enum ParameterKind;
  EXPECT_THAT(column(kernel, &Parameter::kind),
              ElementsAre(Value, Buffer, Value, Local, Buffer, Value, Value));
  EXPECT_THAT(column(kernel, &Parameter::offset), ElementsAre(0, 8, 16, 32, 40, 48, 56));
  EXPECT_THAT(column(kernel, &Parameter::size), ElementsAre(1, 8, 16, 8, 8, 4, 16));
  EXPECT_EQ(kernel.argument_bytes, 72U);
  EXPECT_THAT(column(kernel, &Parameter::name), ElementsAre("a", "b", "c", "d", "e", "f", "g"));
  EXPECT_THAT(column(kernel, &Parameter::type_name),
              ElementsAre("uchar", "uint*", "float3", "float*", "char*", "float", "Pair"));
  EXPECT_THAT(column(kernel, &Parameter::is_integer), ElementsAre(1, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(column(kernel, &Parameter::is_const), ElementsAre(0, 1, 0, 0, 1, 0, 0));
  EXPECT_THAT(column(kernel, &Parameter::is_restrict), ElementsAre(0, 1, 0, 0, 0, 0, 0));
  EXPECT_THAT(column(kernel, &Parameter::is_volatile), ElementsAre(0, 0, 0, 1, 0, 0, 0));
  EXPECT_EQ(kernel.parameters[4].address_space, AddressSpace::Constant);
}

TEST(KernelInfo, OnlyBuffersThatAreProvablyNotWrittenSaySo) {
  const KernelInfo kernel = build(R"(
    int get(global int* p) { return *p; }
    void set(global int* p) { *p = 1; }
    kernel void k(global int* read, global int* read_by_callee, global int* loaded, global int* copied,
                  global int* set_by_callee, global const int* cast, global int* counted,
                  global int* escaped, global int* as_integer, local int* tile) {
      global int* list[] = {escaped, set_by_callee};
      *list[read[1] + get(read_by_callee + 2) + vload2(0, loaded).x] = 1;
      async_work_group_copy(tile, copied, 1, 0);
      set(set_by_callee);
      *(global int*)cast = atomic_inc(counted);
      *(global int*)((ulong)as_integer + 4) = 1;
    })")
                                .module->kernels.at(0);
  EXPECT_THAT(column(kernel, &Parameter::may_write), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1, 1, 0));
}

TEST(KernelInfo, AttributesAndLocalMemoryBelongToEachKernel) {
  const auto module = build(R"(
    __attribute__((reqd_work_group_size(8, 4, 2), vec_type_hint(uint4)))
    kernel void a(global int* p) { local char x[3]; local int4 y[10]; x[*p] = 1; y[*p] = 2; }
    __attribute__((work_group_size_hint(1, 2, 3))) kernel void b() {})")
                          .module;
  ASSERT_EQ(module->kernels.size(), 2U);
  EXPECT_EQ(module->kernels[0].name, "a");
  EXPECT_EQ(module->kernels[0].required_local_size, (Size3{8, 4, 2}));
  EXPECT_EQ(module->kernels[0].attributes, "reqd_work_group_size(8,4,2) vec_type_hint(uint4)");
  EXPECT_EQ(module->kernels[0].static_local_bytes, 176U);
  EXPECT_EQ(module->kernels[1].required_local_size, std::nullopt);
  EXPECT_EQ(module->kernels[1].attributes, "work_group_size_hint(1,2,3)");
  EXPECT_EQ(module->kernels[1].static_local_bytes, 0U);
}

TEST(KernelInfo, OnlyKernelsThatPrintGetAPrintBuffer) {
  const auto module = build(R"(void say() { printf("hello"); }
    kernel void loud(char c) { say(); } kernel void quiet(char c) {})")
                          .module;
  EXPECT_THAT(column(module->kernels.at(0), &Parameter::role),
              ElementsAre(ParameterRole::User, ParameterRole::PrintBuffer));
  EXPECT_EQ(module->kernels.at(0).argument_bytes, 16U);
  EXPECT_EQ(module->kernels.at(1).parameters.size(), 1U);
}

}  // namespace
}  // namespace plait::test
