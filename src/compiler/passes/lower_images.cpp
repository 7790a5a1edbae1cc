#include "compiler/passes/lower_images.hpp"

#include <bit>

#include <llvm/ADT/SmallVectorExtras.h>

#include "base/error.hpp"
#include "compiler/builtins/archive.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/remap_types.hpp"

namespace plait::compiler {
namespace {

using llvm::Value;

constexpr llvm::StringLiteral make_sampler = "__translate_sampler_initializer";

enum class Operation { Read, Write, Block, Width, Height, Depth, Size, Layers, Order, Coding };

std::optional<Operation> operation_of(const llvm::Function& function) {
  const MangledName mangled(function.getName());
  if (!function.isDeclaration() || !mangled.parameters.contains("ocl_image")) return std::nullopt;
  using enum Operation;
  if (mangled.name.starts_with("intel_sub_group_block_")) return Block;
  return llvm::StringSwitch<std::optional<Operation>>(mangled.name)
      .Cases({"read_imagef", "read_imageh", "read_imagei", "read_imageui"}, Read)
      .Cases({"write_imagef", "write_imageh", "write_imagei", "write_imageui"}, Write)
      .Case("get_image_width", Width)
      .Case("get_image_height", Height)
      .Case("get_image_depth", Depth)
      .Case("get_image_dim", Size)
      .Case("get_image_array_size", Layers)
      .Case("get_image_channel_order", Order)
      .Case("get_image_channel_data_type", Coding)
      .Default(std::nullopt);
}

// Without that of the layers.
unsigned filtered_axes(const llvm::Function& function) {
  return function.getName().contains("ocl_image1d")   ? 1
         : function.getName().contains("ocl_image2d") ? 2
                                                      : 3;
}

bool has_name(const llvm::Type& type, llvm::StringRef name) {
  return type.isTargetExtTy() && type.getTargetExtName() == name;
}

// Whether the type is up to four words or halves.
bool is_place_or_color(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  const llvm::Type* element = type->getScalarType();
  return (vector == nullptr || vector->getNumElements() <= 4) &&
         (element->isIntegerTy(32) || element->isFloatTy() || element->isHalfTy());
}

// What is known of an image. The library's functions begin with those before `Order`.
enum Property {
  Data,
  Width,
  Height,
  Depth,
  RowPitch,
  SlicePitch,
  TexelBytes,
  Meaning,
  Offsets,
  Widths,
  Order,
  Coding,
  PropertyCount,
};
using Image = std::array<Value*, PropertyCount>;

class Lowering {
 public:
  Lowering(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts)
      : function_(function), kernel_(kernel), facts_(facts), builder_(function.getContext()) {}

  void fix_samplers() {
    for (const auto& [index, parameter] : llvm::enumerate(kernel_.parameters)) {
      if (!parameter.is_sampler) continue;
      function_.getArg(index)->replaceAllUsesWith(builder_.getInt64(fixed_value(index)));
    }
  }

  void lower(llvm::CallInst& call, Operation operation) {
    const Image image = describe(call.getArgOperand(0));
    builder_.SetInsertPoint(&call);
    Value* result = operation == Operation::Read    ? read(call, image)
                    : operation == Operation::Write ? write(call, image)
                    : operation == Operation::Block ? move_block(call, image)
                                                    : answer(call, operation, image);
    replace_and_erase(call, result);
  }

 private:
  // Code that is compiled only to learn its limits is given no value.
  uint64_t fixed_value(uint32_t parameter) const {
    const auto found =
        std::ranges::find(facts_.constants, parameter, &LaunchFacts::Constant::parameter);
    return found != facts_.constants.end() ? found->bits : 0;
  }

  Image describe_argument(llvm::Argument& argument) {
    const ImageParameter& declared = *kernel_.parameters[argument.getArgNo()].image;
    const auto word = [&](ImageLayout::Word which, uint32_t otherwise) -> Value* {
      if (which >= declared.layout_words()) return builder_.getInt32(otherwise);
      return function_.getArg(declared.layout + which);
    };
    auto format = std::bit_cast<ImageFormat>(
        static_cast<uint32_t>(fixed_value(declared.layout + ImageLayout::Format)));
    if (!texel_layout(format)) format = {};
    const TexelLayout texel = *texel_layout(format);
    const auto number = [&](auto value) { return builder_.getInt32(static_cast<uint32_t>(value)); };
    return {&argument,
            word(ImageLayout::Width, 1),
            word(ImageLayout::Height, 1),
            word(ImageLayout::Depth, 1),
            word(ImageLayout::RowPitch, 0),
            word(ImageLayout::SlicePitch, 0),
            number(texel.bytes),
            number(texel.meaning),
            llvm::ConstantDataVector::get(builder_.getContext(), texel.offsets),
            llvm::ConstantDataVector::get(builder_.getContext(), texel.widths),
            number(format.order),
            number(format.coding)};
  }

  Image describe_choice(llvm::SelectInst& choice) {
    Image image = describe(choice.getTrueValue());
    const Image other = describe(choice.getFalseValue());
    builder_.SetInsertPoint(&choice);
    for (auto [property, alternative] : llvm::zip_equal(image, other)) {
      if (property == alternative) continue;
      property = builder_.CreateSelect(choice.getCondition(), property, alternative);
    }
    return image;
  }

  Image describe_merge(llvm::PHINode& merge) {
    const auto first = std::ranges::find_if(
        kernel_.parameters, [](const Parameter& parameter) { return parameter.image.has_value(); });
    Image image = describe(function_.getArg(first - kernel_.parameters.begin()));
    builder_.SetInsertPoint(&merge);
    for (Value*& property : image) property = builder_.CreatePHI(property->getType(), 2);
    images_[&merge] = image;  // A loop leads back here.
    for (const auto [value, block] : llvm::zip_equal(merge.incoming_values(), merge.blocks())) {
      const Image incoming = describe(value);
      for (const auto [phi, property] : llvm::zip_equal(image, incoming)) {
        llvm::cast<llvm::PHINode>(phi)->addIncoming(property, block);
      }
    }
    return image;
  }

  Image describe(Value* handle) {
    if (const auto known = images_.find(handle); known != images_.end()) return known->second;
    Image image;
    if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(handle)) {
      image = describe_choice(*choice);
    } else if (auto* merge = llvm::dyn_cast<llvm::PHINode>(handle)) {
      image = describe_merge(*merge);
    } else if (auto* argument = llvm::dyn_cast<llvm::Argument>(handle)) {
      image = describe_argument(*argument);
    } else {
      fail(ErrorKind::Unsupported, "The kernel '{}' keeps an image in memory.", kernel_.name);
    }
    return images_[handle] = image;
  }

  Value* call_library(llvm::StringRef name, llvm::Type* result, const Image& image,
                      llvm::ArrayRef<Value*> rest) {
    llvm::SmallVector<Value*, 16> arguments(image.begin(), image.begin() + Order);
    llvm::append_range(arguments, rest);
    const auto types = llvm::map_to_vector(arguments, std::mem_fn(&Value::getType));
    return builder_.CreateCall(function_.getParent()->getOrInsertFunction(
                                   name, llvm::FunctionType::get(result, types, false)),
                               arguments);
  }

  // The first `used` components of a scalar or a vector, and then zeros.
  llvm::SmallVector<Value*, 4> components(Value* value, unsigned used, unsigned count) {
    llvm::SmallVector<Value*, 4> all(
        count, llvm::Constant::getNullValue(value->getType()->getScalarType()));
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    if (vector == nullptr) all[0] = value;
    for (unsigned i = 0; vector != nullptr && i < std::min(used, vector->getNumElements()); ++i) {
      all[i] = builder_.CreateExtractElement(value, i);
    }
    return all;
  }

  // A scalar or a vector of `type`, whose elements are `element(index)`.
  Value* assemble(llvm::Type* type, llvm::function_ref<Value*(unsigned)> element) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    if (vector == nullptr) return element(0);
    Value* result = llvm::PoisonValue::get(type);
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      result = builder_.CreateInsertElement(result, element(i), i);
    }
    return result;
  }

  llvm::Type* color_type() { return llvm::FixedVectorType::get(builder_.getInt32Ty(), 4); }

  Value* read(llvm::CallInst& call, const Image& image) {
    Value* place = call.getArgOperand(call.arg_size() - 1);
    Value* sampler = call.arg_size() == 3 ? call.getArgOperand(1) : builder_.getInt64(0);
    llvm::SmallVector<Value*, 5> arguments{
        builder_.getInt32(filtered_axes(*call.getCalledFunction())),
        builder_.CreateTrunc(sampler, builder_.getInt32Ty())};
    llvm::append_range(arguments, components(place, 3, 3));
    Value* color =
        call_library(place->getType()->isFPOrFPVectorTy() ? "__sample_image" : "__read_image",
                     color_type(), image, arguments);
    llvm::Type* element = call.getType()->getScalarType();
    return assemble(call.getType(), [&](unsigned index) {
      Value* word = builder_.CreateExtractElement(color, index);
      if (element->isIntegerTy()) return word;
      return builder_.CreateFPTrunc(builder_.CreateBitCast(word, builder_.getFloatTy()), element);
    });
  }

  Value* write(llvm::CallInst& call, const Image& image) {
    const auto color = components(call.getArgOperand(2), 4, 4);
    auto arguments = components(call.getArgOperand(1), 3, 3);
    arguments.push_back(assemble(color_type(), [&](unsigned index) {
      Value* value = color[index];
      if (value->getType()->isHalfTy()) value = builder_.CreateFPExt(value, builder_.getFloatTy());
      return builder_.CreateBitCast(value, builder_.getInt32Ty());
    }));
    return call_library("__write_image", builder_.getVoidTy(), image, arguments);
  }

  // Each component is a word of the next row.
  Value* move_block(llvm::CallInst& call, const Image& image) {
    const auto corner = components(call.getArgOperand(1), 2, 2);
    const auto row = [&](unsigned index) {
      return builder_.CreateAdd(corner[1], builder_.getInt32(index));
    };
    if (call.arg_size() == 2) {
      return assemble(call.getType(), [&](unsigned index) {
        return call_library("__read_image_block", builder_.getInt32Ty(), image,
                            {corner[0], row(index)});
      });
    }
    const unsigned rows = call.getArgOperand(2)->getType()->getPrimitiveSizeInBits() / 32;
    Value* last = nullptr;
    for (const auto [index, word] :
         llvm::enumerate(components(call.getArgOperand(2), rows, rows))) {
      last = call_library("__write_image_block", builder_.getVoidTy(), image,
                          {corner[0], row(index), word});
    }
    return last;
  }

  Value* answer(const llvm::CallInst& call, Operation query, const Image& image) {
    const auto property = [&](unsigned index) -> Value* {
      switch (query) {
        case Operation::Width:
          return image[Width];
        case Operation::Height:
          return image[Height];
        case Operation::Depth:
          return image[Depth];
        case Operation::Size:
          return index < 3 ? image[Width + index] : builder_.getInt32(0);
        case Operation::Layers:
          return image[Width + filtered_axes(*call.getCalledFunction())];
        default:
          return image[query == Operation::Order ? Order : Coding];
      }
    };
    return builder_.CreateZExtOrTrunc(
        assemble(call.getType()->getWithNewType(builder_.getInt32Ty()), property), call.getType());
  }

  llvm::Function& function_;
  const KernelInfo& kernel_;
  const LaunchFacts& facts_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<const Value*, Image> images_;
};

}  // namespace

std::optional<ImageParameter> as_image(const llvm::Type& type) {
  if (!has_name(type, "spirv.Image")) return std::nullopt;
  // These are the operands of SPIR-V's OpTypeImage.
  enum Operand { Dimensions, IsDepth, IsArray, Access = 6 };
  const llvm::ArrayRef<unsigned> operands = llvm::cast<llvm::TargetExtType>(type).int_params();
  const bool is_array = operands[IsArray] != 0;
  using enum ImageType;
  const std::array types{is_array ? LineArray : Line, is_array ? PlaneArray : Plane, Volume};
  return ImageParameter{
      .type = operands[Dimensions] < types.size() ? types[operands[Dimensions]] : LineBuffer,
      .access = static_cast<ImageAccess>(operands[Access]),
      .is_depth = operands[IsDepth] == 1};
}

bool is_sampler(const llvm::Type& type) {
  return has_name(type, "spirv.Sampler");
}

// A program can declare overloads of its own, so the signature is checked too.
bool is_image_function(const llvm::Function& function) {
  if (function.getName() == make_sampler) return is_sampler(*function.getReturnType());
  const std::optional<Operation> operation = operation_of(function);
  llvm::ArrayRef<llvm::Type*> parameters = function.getFunctionType()->params();
  if (!operation || !as_image(*parameters.consume_front())) return false;
  const llvm::Type* result = function.getReturnType();
  if (operation == Operation::Block) {
    return parameters.size() == (result->isVoidTy() ? 2 : 1) &&
           parameters[0]->isIntOrIntVectorTy(32) &&
           (result->isVoidTy() ? parameters[1] : result)->isIntOrIntVectorTy(32);
  }
  if (operation == Operation::Write) {
    return result->isVoidTy() && parameters.size() == 2 && parameters[0]->isIntOrIntVectorTy(32) &&
           llvm::all_of(parameters, is_place_or_color);
  }
  if (operation != Operation::Read) return parameters.empty() && result->isIntOrIntVectorTy();
  if (parameters.size() == 2 && is_sampler(*parameters[0])) parameters.consume_front();
  return parameters.size() == 1 && is_place_or_color(parameters[0]) &&
         parameters[0]->getScalarSizeInBits() == 32 && is_place_or_color(result);
}

void lower_image_types(llvm::Module& module) {
  llvm::SmallSetVector<llvm::Type*, 4> handles;
  for (const llvm::Function& function : module) {
    for (llvm::Type* type : function.getFunctionType()->subtypes()) {
      if (as_image(*type) || is_sampler(*type)) handles.insert(type);
    }
  }
  llvm::IRBuilder<> builder(module.getContext());
  for (llvm::Type* type : handles) {
    llvm::Type* texels = builder.getPtrTy(address_space::global);
    remap_type(module, type, is_sampler(*type) ? builder.getInt64Ty() : texels);
  }
  llvm::Function* maker = module.getFunction(make_sampler);
  if (maker == nullptr) return;
  for (llvm::User* user : llvm::make_early_inc_range(maker->users())) {
    auto& call = llvm::cast<llvm::CallInst>(*user);
    builder.SetInsertPoint(&call);
    replace_and_erase(call, builder.CreateZExt(call.getArgOperand(0), call.getType()));
  }
}

void lower_images(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts) {
  Lowering lowering(function, kernel, facts);
  lowering.fix_samplers();
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr) continue;
    if (const std::optional<Operation> operation = operation_of(*callee)) {
      lowering.lower(*call, *operation);
    }
  }
}

}  // namespace plait::compiler
