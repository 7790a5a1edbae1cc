// The peers, opened at run time so that the benchmark builds without them.
#include <cstring>

#include <dlfcn.h>

#include "harness/trial.hpp"
#include "ops/contender.hpp"

namespace plait::bench::ops {
namespace {

// The arguments must have the very types of the function's parameters.
template <typename Result = void, typename... Arguments>
Result call(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

int pitch(const Matrices& it) {
  return it.is_column_major ? it.rows : it.columns;
}

size_t plane_bytes(const Matrices& it) {
  return it.bytes.size() / it.count;
}

// Large arrays are aligned as a careful user would have them.
std::shared_ptr<std::byte> aligned_copy(const Matrices& it) {
  auto* start =
      static_cast<std::byte*>(std::aligned_alloc(128, (it.bytes.size() + 127) / 128 * 128));
  std::ranges::copy(it.bytes, start);
  return {start, std::free};
}

double best_time(const Action& run) {
  double best = INFINITY;
  for (int turn = 0; turn < 20; ++turn) {
    const double start = now();
    run();
    best = std::min(best, now() - start);
  }
  return best;
}

class OpenBlas final : public Contender {
 public:
  explicit OpenBlas(void* library) : library_(library) {}

  // This names the kernels that it has chosen.
  std::string device_name() const override {
    return call<const char*>(dlsym(library_, "openblas_get_config"));
  }
  void finish() override {}

  Prepared multiply(const Matrices& a, const Matrices& b, Matrices& c) override {
    require(a.type == c.type &&
                (c.type == CL_TENSOR_DTYPE_FP32_EXP || c.type == CL_TENSOR_DTYPE_FP64_EXP),
            "OpenBLAS does not take this type.");
    return c.type == CL_TENSOR_DTYPE_FP32_EXP ? multiply<float>("cblas_s", a, b, c)
                                              : multiply<double>("cblas_d", a, b, c);
  }

 private:
  static constexpr int row_major = 101;
  static int operation(bool transposes) { return transposes ? 112 : 111; }

  // The fastest of the calls that suit the shape.
  template <typename T>
  Prepared multiply(const std::string& prefix, const Matrices& a, const Matrices& b, Matrices& c) {
    const std::array memory{aligned_copy(a), aligned_copy(b), aligned_copy(c)};
    std::array<std::vector<void*>, 3> planes;
    for (int i = 0; const Matrices* it : std::array<const Matrices*, 3>{&a, &b, &c}) {
      for (int plane = 0; plane < c.count; ++plane)
        planes[i].push_back(memory[i].get() + plane * plane_bytes(*it));
      ++i;
    }
    const auto [m, n, k, count] = std::array{c.rows, c.columns, a.columns, c.count};
    const auto [op_a, op_b] =
        std::array{operation(a.is_column_major), operation(b.is_column_major)};
    const auto [lda, ldb] = std::array{pitch(a), pitch(b)};
    const auto function = [&](const char* name) {
      return dlsym(library_, (prefix + name).c_str());
    };

    std::vector<Action> ways{[=, gemm = function("gemm")] {
      for (int i = 0; i < count; ++i) {
        call(gemm, row_major, op_a, op_b, m, n, k, T{1}, planes[0][i], lda, planes[1][i], ldb, T{0},
             planes[2][i], n);
      }
    }};
    if (m == 1 && count == 1) {
      ways.emplace_back([=, gemv = function("gemv"), by_rows = b.is_column_major] {
        call(gemv, row_major, operation(!by_rows), by_rows ? n : k, by_rows ? k : n, T{1},
             planes[1][0], ldb, planes[0][0], 1, T{0}, planes[2][0], 1);
      });
    }
    return {std::ranges::min(ways, {}, best_time),
            [memory, &c] { std::memcpy(c.bytes.data(), memory[2].get(), c.bytes.size()); }};
  }

  void* library_;
};

class CuBlas final : public Contender {
 public:
  explicit CuBlas(void* library) : library_(library) {
    void* context = nullptr;
    cuda("cuInit", 0U);
    cuda("cuDevicePrimaryCtxRetain", &context, 0);
    cuda("cuCtxSetCurrent", context);
    require(call<int>(dlsym(library_, "cublasCreate_v2"), &handle_) == 0, "cuBLAS does not start.");
  }

  std::string device_name() const override {
    int version = 0;
    call(dlsym(library_, "cublasGetVersion_v2"), handle_, &version);
    return fmt::format("cuBLAS {}", version);
  }
  void finish() override { cuda("cuCtxSynchronize"); }

  // cuBLAS is column-major, so it computes the transpose.
  Prepared multiply(const Matrices& a, const Matrices& b, Matrices& c) override {
    const std::array memory{upload(a), upload(b), upload(c)};
    const bool is_double = c.type == CL_TENSOR_DTYPE_FP64_EXP;
    const bool is_whole = c.type == CL_TENSOR_DTYPE_INT32_EXP;
    const int compute_type = is_double ? 70 : is_whole ? 72 : 68;
    const uint64_t one = is_double  ? std::bit_cast<uint64_t>(1.0)
                         : is_whole ? 1
                                    : std::bit_cast<uint32_t>(1.0F);
    const auto [m, n, k, count] = std::array{c.rows, c.columns, a.columns, c.count};
    const auto [op_a, op_b] = std::array<int, 2>{a.is_column_major, b.is_column_major};
    const auto [lda, ldb, type, result] =
        std::array{pitch(a), pitch(b), data_type(a), data_type(c)};
    void* gemm = dlsym(library_, count == 1 ? "cublasGemmEx" : "cublasGemmStridedBatchedEx");
    return {[=, this, zero = uint64_t{0}] {
              const auto [x, y, z] = std::array{memory[0].get(), memory[1].get(), memory[2].get()};
              constexpr int default_algorithm = -1;
              const int status =
                  count == 1
                      ? call<int>(gemm, handle_, op_b, op_a, n, m, k, &one, y, type, ldb, x, type,
                                  lda, &zero, z, result, n, compute_type, default_algorithm)
                      : call<int>(gemm, handle_, op_b, op_a, n, m, k, &one, y, type, ldb,
                                  int64_t{k} * n, x, type, lda, int64_t{m} * k, &zero, z, result, n,
                                  int64_t{m} * n, count, compute_type, default_algorithm);
              require(status == 0, "cuBLAS returned {}.", status);
            },
            [=, this, &c] { cuda("cuMemcpy", c.bytes.data(), memory[2].get(), c.bytes.size()); }};
  }

 private:
  static int data_type(const Matrices& it) {
    switch (it.type) {
      case CL_TENSOR_DTYPE_FP64_EXP:
        return 1;
      case CL_TENSOR_DTYPE_FP16_EXP:
        return 2;
      case CL_TENSOR_DTYPE_INT8_EXP:
        return 3;
      case CL_TENSOR_DTYPE_INT32_EXP:
        return 10;
      case CL_TENSOR_DTYPE_BFLOAT16_EXP:
        return 14;
      default:
        return 0;
    }
  }

  void cuda(const char* name, auto... arguments) const {
    const int status = call<int>(dlsym(driver_, name), arguments...);
    require(status == 0, "{} returned {}.", name, status);
  }

  std::shared_ptr<void> upload(const Matrices& it) const {
    void* address = nullptr;
    cuda("cuMemAlloc_v2", &address, it.bytes.size());
    cuda("cuMemcpy", address, it.bytes.data(), it.bytes.size());
    return {address, [free = dlsym(driver_, "cuMemFree_v2")](void* start) { call(free, start); }};
  }

  void* library_;
  void* driver_ = dlopen("libcuda.so.1", RTLD_NOW);
  void* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Contender> open_blas(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  require(handle != nullptr, "Cannot open '{}'.", library);
  if (dlsym(handle, "openblas_get_config") != nullptr) return std::make_unique<OpenBlas>(handle);
  if (dlsym(handle, "cublasCreate_v2") != nullptr) return std::make_unique<CuBlas>(handle);
  return nullptr;
}

}  // namespace plait::bench::ops
