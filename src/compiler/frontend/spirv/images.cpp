// Storage images. The library (storage_image.cl) reads and writes them by their ImageShape.
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/frontend/spirv/library.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

constexpr unsigned channel_count = 4;

void require_words(const Type& type) {
  if (type.scalar->getScalarSizeInBits() != 32) {
    unsupported("a texel or a coordinate whose components are not of 32 bits");
  }
}

// The shape, x and y.
llvm::SmallVector<LibraryArgument> locate(Frame& frame, const Instruction& instruction) {
  const Value& place = frame.value(instruction[1]);
  require_words(*place.type);
  return {{frame.pointer(instruction[0]).shape}, {place.scalars[0]}, {place.scalars[1]}};
}

Scalars read(Frame& frame, const Instruction& instruction) {
  llvm::IRBuilderBase& builder = frame.shader.builder;
  const Type& type = frame.shader.declarations.type(instruction.type);
  require_words(type);
  llvm::SmallVector<LibraryArgument> arguments = locate(frame, instruction);
  arguments.push_back({frame.pointer(instruction[0]).base});
  Scalars texel = from_vector(
      builder,
      call_library(builder, llvm::FixedVectorType::get(builder.getInt32Ty(), channel_count),
                   "__read_texel", arguments));
  return reinterpret(builder, llvm::ArrayRef(texel).take_front(type.scalar_count), type.scalar);
}

void write(Frame& frame, const Instruction& instruction) {
  llvm::IRBuilderBase& builder = frame.shader.builder;
  const Value& texel = frame.value(instruction[2]);
  require_words(*texel.type);
  Scalars channels = reinterpret(builder, texel.scalars, builder.getInt32Ty());
  channels.resize(channel_count, builder.getInt32(0));
  llvm::SmallVector<LibraryArgument> arguments = locate(frame, instruction);
  arguments.push_back({frame.pointer(instruction[0]).base});
  for (Scalar channel : channels) arguments.push_back({channel});
  call_library(builder, builder.getVoidTy(), "__write_texel", arguments);
}

// For atomics, to which an image is a buffer of words.
Pointer point_at_texel(Frame& frame, const Instruction& instruction) {
  llvm::IRBuilderBase& builder = frame.shader.builder;
  Pointer texel = frame.pointer(instruction[0]);
  texel.layout = {&frame.shader.declarations.pointee(instruction), true};
  require_words(texel.type());
  texel.terms = {
      {call_library(builder, builder.getInt64Ty(), "__texel_index", locate(frame, instruction)),
       sizeof(uint32_t)}};
  return texel;
}

Scalars size(Frame& frame, const Instruction& instruction) {
  require_words(frame.shader.declarations.type(instruction.type));
  Scalars shape = from_vector(frame.shader.builder, frame.pointer(instruction[0]).shape);
  shape.truncate(2);
  return shape;
}

}  // namespace

void describe_image(Shader& shader, const Instruction& variable, const Scalars& halves,
                    Pointer& image) {
  llvm::IRBuilderBase& entry = shader.memory.entry();
  image.shape = to_vector(entry, reinterpret(entry, halves, entry.getInt32Ty()));
  const Binary& binary = shader.binary();
  const Instruction& image_type = binary[binary[variable.type][1]];
  if (binary[image_type[0]].opcode == spv::OpTypeFloat) {
    image.shape = call_library(entry, image.shape->getType(), "__as_float_image", {{image.shape}});
  }
  image.size = call_library(entry, entry.getInt64Ty(), "__atomic_image_bytes", {{image.shape}});
}

bool translate_image(Frame& frame, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpImageRead:
      frame.define(instruction, read(frame, instruction));
      return true;
    case spv::OpImageWrite:
      write(frame, instruction);
      return true;
    case spv::OpImageTexelPointer:
      frame.define(instruction, point_at_texel(frame, instruction));
      return true;
    case spv::OpImageQuerySize:
      frame.define(instruction, size(frame, instruction));
      return true;
    default:
      return false;
  }
}

}  // namespace plait::compiler::spirv
