// The ways to run a tensor operation that the benchmark compares.
#pragma once

#include <memory>

#include <CL/cl_exp_defined_builtin_kernels.h>

#include "harness/settings.hpp"
#include "harness/workload.hpp"

namespace plait::bench::ops {

// Packed matrices in host memory.
struct Matrices {
  cl_tensor_datatype_exp type = CL_TENSOR_DTYPE_FP32_EXP;
  int count = 1;
  int rows = 0;
  int columns = 0;
  bool is_column_major = false;
  std::vector<std::byte> bytes;

  size_t index(int plane, int row, int column) const {
    return size_t{1} * plane * rows * columns +
           (is_column_major ? size_t{1} * column * rows + row : size_t{1} * row * columns + column);
  }
};

struct Prepared {
  Action run;
  Action fetch;  // Copies the result to its host memory.
};

class Contender {
 public:
  virtual ~Contender() = default;

  virtual std::string device_name() const = 0;
  // `c` is row-major, and outlives the result.
  virtual Prepared multiply(const Matrices& a, const Matrices& b, Matrices& c) = 0;
  virtual void finish() = 0;
};

// Plait's defined built-in kernels.
class BuiltIns final : public Contender {
 public:
  explicit BuiltIns(const Settings& settings);

  std::string device_name() const override;
  Prepared multiply(const Matrices& a, const Matrices& b, Matrices& c) override;
  Prepared convert(const Matrices& from, Matrices& to);
  // A plain copy that reads and writes this many bytes in all.
  Action copy(size_t bytes);
  void finish() override;

 private:
  Prepared prepare(cl_dbk_id_exp id, const void* attributes,
                   const std::vector<const Matrices*>& inputs, Matrices& output);

  cl_platform_id platform_ = nullptr;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
};

// OpenBLAS or cuBLAS. Null if the library is neither.
std::unique_ptr<Contender> open_blas(const std::string& library);

}  // namespace plait::bench::ops
