#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr int items = 4096;

class AtomicTest : public DeviceTest {
 protected:
  // Runs every update on global memory, and in each group on local memory.
  template <typename T>
  void check_updates(const std::string& type, const std::string& prefix) {
    KernelRunner runner(device(), R"(
      #define JOIN(a, b) a##_##b
      #define NAME(a, b) JOIN(a, b)
      #define OP(name) NAME(PREFIX, name)
      #define UPDATE(p, i)                                                 \
        OP(add)(p, i); OP(sub)(p + 1, i); OP(inc)(p + 2); OP(dec)(p + 3);  \
        OP(min)(p + 4, i - 5); OP(max)(p + 5, i - 5);                      \
        OP(and)(p + 6, ~(i & 9)); OP(or)(p + 7, i & 9); OP(xor)(p + 8, i < 3 ? i + 4 : 0); \
        OP(add)(p + 10, OP(xchg)(p + 9, 7));                               \
        for (T seen = 0, old; (old = OP(cmpxchg)(p + 11, seen, seen + 2)) != seen;) seen = old;
      kernel void in_global(global T* p) { const T i = get_global_id(0); UPDATE(p, i) }
      kernel void in_local(global T* out) {
        local T p[12];
        const T i = get_local_id(0);
        if (i < 12) p[i] = out[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        UPDATE(p, i)
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 12) out[i] = p[i];
      })",
                        "-DT=" + type + " -DPREFIX=" + prefix);
    for (const auto& [kernel, n] :
         {std::pair<const char*, T>{"in_global", items}, {"in_local", 64}}) {
      std::vector<T> p{0, 0, 0, 0, 3, 3, 15, 0, 0, 1, 0, 0};
      runner.run(kernel, make_line(n, 64), {p});
      const T sum = n * (n - 1) / 2;
      const bool is_signed = std::is_signed_v<T>;
      EXPECT_THAT(p, ElementsAre(sum, T(0) - sum, n, T(0) - n, T(is_signed ? -5 : 0),
                                 is_signed ? n - 6 : T(-1), 6, 9, 7, 7, 7 * (n - 1) + 1, 2 * n))
          << type << ' ' << prefix << ' ' << kernel;
    }
  }
};

TEST_P(AtomicTest, Updates) {
  check_updates<int32_t>("int", "atomic");
  check_updates<uint32_t>("uint", "atomic");
  check_updates<int32_t>("int", "atom");
  check_updates<int64_t>("long", "atom");
  check_updates<uint64_t>("ulong", "atom");
}

TEST_P(AtomicTest, EachWorkItemGetsItsOwnOldValue) {
  std::vector<int> counter{0};
  std::vector<int> taken(items);
  KernelRunner(device(),
               "kernel void k(global int* n, global int* taken) { ++taken[atomic_inc(n)]; }")
      .run("k", make_line(items), {counter, taken});
  EXPECT_THAT(taken, Each(1));
}

TEST_P(AtomicTest, C11Operations) {
  KernelRunner runner(device(), R"(
    kernel void k(global atomic_int* ints, global atomic_ulong* wide, global atomic_float* real,
                  global atomic_flag* flag) {
      local atomic_int in_group;
      if (get_local_id(0) == 0) atomic_init(&in_group, 0);
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      atomic_fetch_add_explicit(&in_group, 1, memory_order_relaxed, memory_scope_work_group);
      work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
      atomic_fetch_add(ints, atomic_load(&in_group));
      atomic_fetch_min_explicit(ints + 1, -(int)get_global_id(0), memory_order_acq_rel);
      if (!atomic_flag_test_and_set(flag)) atomic_fetch_sub(ints + 2, 1);
      atomic_store_explicit(ints + 3, 5, memory_order_release, memory_scope_device);
      atomic_fetch_or(wide, 1ul << get_local_id(0));
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
      float seen = atomic_load_explicit(real, memory_order_acquire);
      while (!atomic_compare_exchange_weak(real, &seen, seen + 0.5f)) {}
    })",
                      "-cl-std=CL3.0");
  std::vector<int> ints(4);
  std::vector<uint64_t> wide{0};
  std::vector<float> real{0};
  std::vector<int> flag{0};
  runner.run("k", make_line(1024, 64), {ints, wide, real, flag});
  EXPECT_THAT(ints, ElementsAre(1024 * 64, -1023, -1, 5));
  EXPECT_EQ(wide[0], UINT64_MAX);
  EXPECT_EQ(real[0], 512);
}

TEST_P(AtomicTest, TheLastGroupSeesWhatTheOthersPublished) {
  std::vector<int> parts(64);
  std::vector<int> state{0, 0};
  KernelRunner(device(), R"(
    kernel void k(volatile global int* parts, global int* state) {
      if (get_local_id(0) != 0) return;
      parts[get_group_id(0)] = get_group_id(0);
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      if (atomic_inc(state) + 1 != get_num_groups(0)) return;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      for (int i = 0; i < get_num_groups(0); ++i) state[1] += parts[i];
    })")
      .run("k", make_line(64 * 32, 32), {parts, state});
  EXPECT_THAT(state, ElementsAre(64, 63 * 32));
}

PLAIT_ON_EVERY_DEVICE(AtomicTest);

}  // namespace
}  // namespace plait::test
