// The generic address space, and the atomics and bit operations that came with it.
#include "kernels/feature_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

using GenericTest = FeatureTest;
PLAIT_ON_EVERY_DEVICE(GenericTest);

TEST_P(GenericTest, APointerChosenAtRunTimeKnowsItsSpace) {
  KernelRunner runner = build(R"(
    void add(int* p, int x) { *p += x; }
    kernel void k(global int* data, global int* spaces) {
      local int tile[1 + 64];
      const int i = get_global_id(0), at = 1 + get_local_id(0);
      int own = 100;
      tile[at] = 200;
      int* choices[] = {data + i, tile + at, &own};
      int* p = choices[i % 3];
      add(p, i);
      spaces[i] = (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL) +
                  8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
      data[i] += own + tile[at];
    })");
  std::vector<int> data(640, 1);
  std::vector<int> spaces(640);
  runner.run("k", make_line(640, 64), {data, spaces});
  for (int i = 0; i < 640; ++i) {
    ASSERT_EQ(data[i], 301 + i);
    ASSERT_EQ(spaces[i], (std::array{1, 10, 4}[i % 3])) << i;
  }
}

TEST_P(GenericTest, NullAndBuiltInFunctionsWorkInEverySpace) {
  expect_checks(R"(
    local float tile[64 * 4];
    global int* no_global = NULL; local int* no_local = NULL; int* none = no_local;
    CHECK(failures != NULL && no_global == NULL && none == NULL && !to_global(none));
    float own[4];
    float* p = i % 2 ? own : (float*)(tile + 4 * i);
    vstore3((float3)(1, 2, i), 0, p);
    CHECK(all(vload2(0, p + 1) == (float2)(2, i)));
    CHECK(fract(i + 0.25f, p) == 0.25f && *p == i);
    CHECK(frexp(8.0f + zero, (int*)p) == 0.5f && *(int*)p == 4);
    vstore_half4_rtp((float4)(i, 1.0001f, 3, 4), 1, (half*)p);
    CHECK(all(vload_half2(2, (half*)p) == (float2)(i, 1 + 0x1p-10f)));
  )",
                make_line(64, 64));
}

TEST_P(GenericTest, NoLocalAddressIsNullAndCastsKeepNull) {
  expect_checks(R"(
    local int tile[64];
    local int* volatile named = i % 2 ? NULL : tile + i;
    int* volatile flat = named;
    local int* volatile back = (local int*)flat;
    CHECK((named == NULL) == i % 2 && (flat == NULL) == i % 2 && back == named);
    if (back != NULL) *back = i;
    CHECK(i % 2 || (tile[i] == i && *flat == i && to_local(flat) == tile + i));
  )",
                make_line(64, 64));
}

TEST_P(GenericTest, AtomicsOfEveryScopeAndFloatType) {
  KernelRunner runner = build(R"(
    #define UPDATE(p, x, scope)                                         \
      atomic_fetch_add_explicit(p, x, memory_order_relaxed, scope);     \
      atomic_fetch_sub_explicit(p + 1, x, memory_order_acq_rel, scope); \
      atomic_fetch_min_explicit(p + 2, x, memory_order_release, scope); \
      atomic_fetch_max_explicit(p + 3, x, memory_order_seq_cst, scope);
    kernel void k(global atomic_int* n, global atomic_half* h, global atomic_float* f, global atomic_double* d) {
      local atomic_float sum;
      local atomic_half last;
      const int x = get_global_id(0) % 4 - 1;
      if (get_local_id(0) == 0) atomic_init(&sum, 0), atomic_store(&last, (half)3);
      work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_all_devices);
      UPDATE(n, x, memory_scope_all_devices)
      UPDATE(h, (half)x, memory_scope_device)
      UPDATE(f, (float)x, memory_scope_all_devices)
      UPDATE(d, (double)x, memory_scope_device)
      atomic_fetch_add_explicit(&sum, (float)atomic_exchange(&last, (half)1), memory_order_relaxed, memory_scope_work_group);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) atomic_fetch_add(f + 4, atomic_load(&sum));
    })");
  std::vector<int> integers(4);
  std::vector<uint16_t> halves(4);
  std::vector<float> floats(5);
  std::vector<double> doubles(4);
  runner.run("k", make_line(1024, 64), {integers, halves, floats, doubles});
  EXPECT_THAT(integers, ElementsAre(512, -512, -1, 2));
  EXPECT_THAT(halves, ElementsAre(0x6000, 0xE000, 0xBC00, 0x4000));
  EXPECT_THAT(floats, ElementsAre(512, -512, -1, 2, 16 * 66));
  EXPECT_THAT(doubles, ElementsAre(512, -512, -1, 2));
}

TEST_P(GenericTest, BitFieldsAndDotProducts) {
  expect_checks(R"(
    const uint x = 0x9E3779B9u * (i + 1), offset = i % 33, count = i / 33 % (33 - offset);
    const ulong mask = (1ul << count) - 1, field = (ulong)x >> offset & mask;
    CHECK(bitfield_extract_unsigned(x, offset, count) == field);
    CHECK(bitfield_extract_signed((uint3)x, offset, count).z == (int)(field > mask / 2 ? field - mask - 1 : field));
    CHECK(bitfield_insert(x, ~x, offset, count) == (uint)((x & ~(mask << offset)) | (~x & mask) << offset));
    CHECK(bitfield_extract_signed((char)x, 4, 4) == (char)x >> 4 && bitfield_insert((long)x, -2l, 0, 64) == -2);
    CHECK(bit_reverse((uchar2)(1, 6 + zero)).y == 0x60 && bit_reverse((ulong)bit_reverse(x)) >> 32 == x);
    const uchar4 u = as_uchar4(x); const char4 s = as_char4(x * x);
    const int4 mixed = convert_int4(u) * convert_int4(s), same = convert_int4(s) * convert_int4(s);
    CHECK(dot(u, s) == mixed.x + mixed.y + mixed.z + mixed.w && dot(s, u) == dot(u, s));
    CHECK(dot_4x8packed_ss_int(x * x, x * x) == same.x + same.y + same.z + same.w);
    CHECK(dot(u, (uchar4)255) == 255 * (u.x + u.y + u.z + u.w) && dot_acc_sat(u, u, UINT_MAX - 1) == UINT_MAX);
    CHECK(dot_acc_sat(u, s, INT_MIN) == INT_MIN + max(dot(u, s), 0));
  )",
                make_line(33 * 33));
}

}  // namespace
}  // namespace plait::test
