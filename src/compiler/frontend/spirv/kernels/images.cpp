// Images and samplers, as calls to the functions that OpenCL C has for them.
#include "base/error.hpp"
#include "compiler/frontend/spirv/kernels/function.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

// SPIR-V numbers these in OpenCL's order, from zero.
constexpr uint32_t first_channel_order = 0x10B0;
constexpr uint32_t first_channel_type = 0x10D0;

// The parameters of an image's type are the operands of OpTypeImage.
enum ImageOperand { Dimensions, IsDepth, IsArray, Access = 6 };

llvm::ArrayRef<unsigned> operands_of(Scalar image) {
  const auto* type = llvm::dyn_cast<llvm::TargetExtType>(image->getType());
  if (type == nullptr || type->getName() != "spirv.Image") malformed("an operand is no image");
  return type->int_params();
}

unsigned axes_of(Scalar image) {
  const unsigned dimensions = operands_of(image)[Dimensions];
  return dimensions == spv::DimBuffer ? 1 : dimensions + 1;
}

Scalar call_on_image(llvm::IRBuilderBase& builder, llvm::Type* result, const std::string& name,
                     llvm::ArrayRef<Scalar> arguments) {
  const llvm::ArrayRef<unsigned> image = operands_of(arguments.front());
  constexpr std::array accesses{"ro", "wo", "rw"};
  const std::string type = fmt::format(
      "ocl_image{}d{}{}{}_{}", axes_of(arguments.front()),
      image[Dimensions] == spv::DimBuffer ? "_buffer" : "", image[IsArray] != 0 ? "_array" : "",
      image[IsDepth] == 1 ? "_depth" : "", accesses.at(image[Access]));
  std::string symbol = fmt::format("_Z{}{}{}{}", name.size(), name, type.size(), type);
  for (Scalar argument : arguments.drop_front()) {
    symbol +=
        argument->getType()->isTargetExtTy() ? "11ocl_sampler" : mangle(argument->getType(), true);
  }
  return call_symbol(builder, result, symbol, arguments);
}

// The image's format says whether integers are signed.
std::string for_color(const char* name, const Type& color) {
  return name + std::string(color.scalar->isIntegerTy() ? "i"
                            : color.scalar->isHalfTy()  ? "h"
                                                        : "f");
}

// The first operand is an image, or one with its sampler.
Scalars read(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars arguments = operation[0];
  arguments.push_back(to_vector(builder, operation[1]));
  const bool is_depth = operands_of(arguments.front())[IsDepth] == 1;
  llvm::Type* channel = operation.type.scalar;
  Scalars color = from_vector(
      builder, call_on_image(builder, is_depth ? channel : llvm::FixedVectorType::get(channel, 4),
                             for_color("read_image", operation.type), arguments));
  color.resize(operation.type.scalar_count, llvm::Constant::getNullValue(channel));
  return color;
}

Scalars size_of(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  constexpr std::array sides{"get_image_width", "get_image_height", "get_image_depth"};
  Scalar image = operation[0].front();
  Scalars size;
  for (unsigned axis = 0; axis < operation.type.scalar_count; ++axis) {
    Scalar side = axis < axes_of(image)
                      ? call_on_image(builder, builder.getInt32Ty(), sides[axis], image)
                      : call_on_image(builder, builder.getInt64Ty(), "get_image_array_size", image);
    size.push_back(builder.CreateZExtOrTrunc(side, operation.type.scalar));
  }
  return size;
}

Scalars ask_format(const Operation& operation, const char* name, uint32_t first) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalar code = call_on_image(builder, builder.getInt32Ty(), name, operation[0]);
  return {builder.CreateZExtOrTrunc(builder.CreateSub(code, builder.getInt32(first)),
                                    operation.type.scalar)};
}

}  // namespace

Scalar create_sampler(FunctionScope& scope, const Instruction& constant) {
  // OpenCL C's bits: one for normalized coordinates, three for the addressing, one for each filter.
  const uint32_t bits = (constant[1] != 0 ? 1 : 0) | constant[0] << 1 | 0x10 << constant[2];
  return call_symbol(scope.builder,
                     llvm::TargetExtType::get(scope.builder.getContext(), "spirv.Sampler"),
                     "__translate_sampler_initializer", scope.builder.getInt32(bits));
}

std::optional<Scalars> compute_image(FunctionScope& scope, const Operation& operation) {
  llvm::IRBuilderBase& builder = scope.builder;
  switch (operation.opcode) {
    case spv::OpSampledImage:
      return Scalars{operation[0].front(), operation[1].front()};
    case spv::OpImage:
      return Scalars{operation[0].front()};
    case spv::OpImageRead:
    case spv::OpImageSampleExplicitLod:
      return read(operation);
    case spv::OpImageWrite:
      call_on_image(builder, builder.getVoidTy(), for_color("write_image", operation.type_of(2)),
                    {operation[0].front(), to_vector(builder, operation[1]),
                     to_vector(builder, operation[2])});
      return Scalars{};
    case spv::OpSubgroupImageBlockReadINTEL:
      return from_vector(
          builder,
          call_on_image(builder, passed_type(builder.getContext(), operation.type),
                        block_function("read", operation.type.scalar_count),
                        {scope.scalar(operation.literal(0)), to_vector(builder, operation[1])}));
    case spv::OpSubgroupImageBlockWriteINTEL:
      call_on_image(builder, builder.getVoidTy(), block_function("write", operation[2].size()),
                    {scope.scalar(operation.literal(0)), to_vector(builder, operation[1]),
                     to_vector(builder, operation[2])});
      return Scalars{};
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
      return size_of(operation);
    case spv::OpImageQueryFormat:
      return ask_format(operation, "get_image_channel_data_type", first_channel_type);
    case spv::OpImageQueryOrder:
      return ask_format(operation, "get_image_channel_order", first_channel_order);
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
