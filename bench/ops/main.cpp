// Times tensor operations against a BLAS library or, for conversions, against a plain copy.
#include <cstring>
#include <optional>

#include "harness/trial.hpp"
#include "ops/contender.hpp"

namespace plait::bench::ops {
namespace {

constexpr cl_tensor_datatype_exp f64 = CL_TENSOR_DTYPE_FP64_EXP;
constexpr cl_tensor_datatype_exp f32 = CL_TENSOR_DTYPE_FP32_EXP;
constexpr cl_tensor_datatype_exp f16 = CL_TENSOR_DTYPE_FP16_EXP;
constexpr cl_tensor_datatype_exp bf16 = CL_TENSOR_DTYPE_BFLOAT16_EXP;
constexpr cl_tensor_datatype_exp f8 = CL_TENSOR_DTYPE_FP8E5M2_EXP;
constexpr cl_tensor_datatype_exp i8 = CL_TENSOR_DTYPE_INT8_EXP;
constexpr cl_tensor_datatype_exp i32 = CL_TENSOR_DTYPE_INT32_EXP;

struct Format {
  cl_tensor_datatype_exp type;
  int bytes;
  int mantissa_bits;  // Zero for an integer.
};

Format format_of(cl_tensor_datatype_exp type) {
  constexpr std::array<Format, 7> formats{{{f64, 8, 52},
                                           {f32, 4, 23},
                                           {f16, 2, 10},
                                           {bf16, 2, 7},
                                           {f8, 1, 2},
                                           {i8, 1, 0},
                                           {i32, 4, 0}}};
  return *std::ranges::find(formats, type, &Format::type);
}

double element(const Matrices& it, int plane, int row, int column) {
  const auto [type, bytes, mantissa] = format_of(it.type);
  int64_t bits = 0;
  std::memcpy(&bits, &it.bytes[it.index(plane, row, column) * bytes], bytes);
  const int spare = 64 - 8 * bytes;
  bits = bits << spare >> spare;
  if (mantissa == 0) return bits;
  const int top = (1 << (8 * bytes - 1 - mantissa)) - 1;
  const int exponent = bits >> mantissa & top;
  const int64_t one = int64_t{1} << mantissa;
  const double size = std::ldexp((bits & (one - 1)) + (exponent != 0 ? one : 0),
                                 std::max(exponent, 1) - top / 2 - mantissa);
  return exponent == top ? NAN : bits < 0 ? -size : size;
}

class Session : public Inputs {
 public:
  explicit Session(const Settings& settings) : Inputs(settings), settings_(settings) {
    // The harness names each contestant's library there.
    if (const char* library = std::getenv("OCL_ICD_FILENAMES")) blas_ = open_blas(library);
  }

  bool is_peer() const { return blas_ != nullptr; }
  BuiltIns& built_ins() { return built_ins_ ? *built_ins_ : built_ins_.emplace(settings_); }
  Contender& contender() { return is_peer() ? *blas_ : built_ins(); }

  // Random integers, or reals with sizes from 1/4 to 4.
  Matrices filled(Matrices it) {
    const auto [type, bytes, mantissa] = format_of(it.type);
    const uint64_t quarter =
        mantissa == 0 ? 0 : ((uint64_t{1} << (8 * bytes - 2 - mantissa)) - 3) << mantissa;
    const std::vector<uint32_t> noise =
        random<uint32_t>(size_t{1} * it.count * it.rows * it.columns, 0, UINT32_MAX);
    it.bytes.resize(noise.size() * bytes);
    for (size_t i = 0; i < noise.size(); ++i) {
      const uint64_t size = quarter + ((uint64_t{noise[i]} << 32) >> (62 - mantissa));
      const uint64_t bits =
          mantissa == 0 ? noise[i] : size | uint64_t{noise[i] >> 8 & 1} << (8 * bytes - 1);
      std::memcpy(&it.bytes[i * bytes], &bits, bytes);
    }
    return it;
  }

  std::string device_name() { return contender().device_name(); }
  void begin_case() { restart_random(); }
  void spoil_outputs() const {}  // They start as noise.
  void finish() const {
    if (blas_) blas_->finish();
    if (built_ins_) built_ins_->finish();
  }

 private:
  Settings settings_;
  std::unique_ptr<Contender> blas_;
  mutable std::optional<BuiltIns> built_ins_;
};

// Compares the corners and some hundred places between. `expected` gives a value and its slack.
Workload checked(const Prepared& prepared, const std::shared_ptr<Matrices>& result,
                 const auto& expected) {
  return {prepared.run, [=] {
            prepared.fetch();
            const Format format = format_of(result->type);
            const int64_t count = result->bytes.size() / format.bytes;
            for (int64_t sample = 0; sample <= 307; ++sample) {
              const int64_t i = (count - 1) * sample / 307;
              const int plane = i / result->columns / result->rows;
              const int row = i / result->columns % result->rows;
              const int column = i % result->columns;
              const auto [wanted, slack] = expected(plane, row, column);
              const double actual = element(*result, plane, row, column);
              const double rounding = format.mantissa_bits == 0
                                          ? 0.5
                                          : std::ldexp(std::abs(wanted), -format.mantissa_bits);
              require(std::abs(actual - wanted) <= slack + rounding,
                      "Element {} is {}, but should be {}.", i, actual, wanted);
            }
          }};
}

struct Shape {
  int rows;
  int columns;
  int depth;
  std::string_view layouts = "nn";  // Of a and b: t is column-major.
  int count = 1;
};

Workload product(Session& session, cl_tensor_datatype_exp type, const Shape& it) {
  const auto a = std::make_shared<Matrices>(
      session.filled({type, it.count, it.rows, it.depth, it.layouts[0] == 't'}));
  const auto b = std::make_shared<Matrices>(
      session.filled({type, it.count, it.depth, it.columns, it.layouts[1] == 't'}));
  const auto c = std::make_shared<Matrices>(
      session.filled({type == i8 ? i32 : type, it.count, it.rows, it.columns}));
  // Sums are rounded to at least F32, but cuBLAS may round its partial sums to the result's type.
  const Format format = format_of(type);
  const double unit = type == i8 ? 0 : std::ldexp(1, -format.mantissa_bits);
  const double slack = unit * (format.bytes == 2 ? 4 * std::sqrt(it.depth) : 16 * it.depth);
  return checked(session.contender().multiply(*a, *b, *c), c, [=](int plane, int row, int column) {
    return std::pair(
        sum(0, it.depth,
            [&](int k) { return element(*a, plane, row, k) * element(*b, plane, k, column); }),
        slack);
  });
}

Workload conversion(Session& session, cl_tensor_datatype_exp from_type,
                    cl_tensor_datatype_exp to_type, int side, bool transposes) {
  side *= session.pick(1, 2);
  if (session.is_peer()) {
    return {session.built_ins().copy(size_t{1} * side * side *
                                     (format_of(from_type).bytes + format_of(to_type).bytes)),
            [] {}};
  }
  const auto from =
      std::make_shared<Matrices>(session.filled({from_type, 1, side, side, transposes}));
  const auto to = std::make_shared<Matrices>(session.filled({to_type, 1, side, side}));
  return checked(session.built_ins().convert(*from, *to), to, [=](int plane, int row, int column) {
    return std::pair(element(*from, plane, row, column), 0.0);
  });
}

using Types = std::vector<std::pair<std::string_view, cl_tensor_datatype_exp>>;

std::vector<CaseFor<Session>> all_cases() {
  const std::vector<std::pair<std::string_view, std::vector<Shape>>> families{
      {"square",
       {{256, 256, 256},
        {512, 512, 512},
        {1000, 1000, 1000},
        {1024, 1024, 1024, "nt"},
        {1536, 1536, 1536, "tn"},
        {2048, 2048, 2048}}},
      {"huge", {{4096, 4096, 4096}, {5000, 5000, 5000, "nt"}, {8192, 8192, 8192, "nt"}}},
      {"skinny",
       {{1, 4096, 4096, "nt"},
        {1, 4096, 4096},
        {16, 4096, 4096, "nt"},
        {64, 4096, 4096},
        {8192, 32, 1024},
        {4096, 4096, 64},
        {128, 128, 16384, "tn"}}},
      {"batched",
       {{8, 8, 8, "nn", 4096},
        {16, 16, 16, "nn", 1024},
        {24, 40, 24, "tn", 512},
        {32, 32, 32, "nt", 512},
        {64, 64, 64, "nn", 128}}}};
  std::vector<CaseFor<Session>> cases;
  for (const auto& [name, type] :
       Types{{"f32", f32}, {"f64", f64}, {"f16", f16}, {"bf16", bf16}, {"i8", i8}}) {
    for (const auto& [family, shapes] : families) {
      for (const Shape& it : shapes) {
        const std::string count = it.count > 1 ? fmt::format("{}x", it.count) : "";
        cases.push_back({fmt::format("{}_{}{}x{}x{}_{}", name, count, it.rows, it.columns, it.depth,
                                     it.layouts),
                         [=](Session& session) { return product(session, type, it); },
                         fmt::format("{}_{}", name, family)});
      }
    }
  }
  const Types from{{"f32", f32}, {"f32", f32}, {"bf16", bf16}, {"f16", f16},
                   {"f32", f32}, {"f32", f32}, {"f64", f64},   {"i8", i8}};
  const Types to{{"f32", f32}, {"f16", f16}, {"f32", f32}, {"bf16", bf16},
                 {"i8", i8},   {"f8", f8},   {"f32", f32}, {"f16", f16}};
  for (const bool transposes : {false, true}) {
    const std::string group = transposes ? "transpose" : "convert";
    for (size_t i = 0; i < from.size(); ++i) {
      const int side = i % 2 == 0 ? 6000 : 6144;
      cases.push_back({fmt::format("{}_{}_{}", group, from[i].first, to[i].first),
                       [=](Session& session) {
                         return conversion(session, from[i].second, to[i].second, side, transposes);
                       },
                       group});
    }
  }
  return cases;
}

}  // namespace
}  // namespace plait::bench::ops

int main(int argc, char** argv) {
  namespace bench = plait::bench;
  bench::Suite suite = bench::suite_of(
      "Compares Plait's tensor operations with OpenBLAS or cuBLAS.", bench::ops::all_cases());
  suite.is_opencl = true;
  return bench::run_suite(suite, argc, argv);
}
