#include <cstring>

#include <fmt/ranges.h>

#include "api/opencl/transfer.hpp"
#include "compiler/build.hpp"

namespace plait::opencl {
namespace {

using core::Region;

// To these, any image is an array of planes.
constexpr std::string_view filler_source = R"(
#define FILL(name, Color, write)                                                    \
  kernel void name(write_only image2d_array_t image, Color color) {                 \
    write(image, (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0), color); \
  }
FILL(fill_reals, float4, write_imagef)
FILL(fill_integers, int4, write_imagei)
)";

core::Kernel filler(_cl_context& context, ImageFormat format) {
  // The format alone decides how integers saturate.
  const bool has_integers = texel_layout(format)->meaning <= TexelLayout::Meaning::Signed;
  const std::string_view name = has_integers ? "fill_integers" : "fill_reals";
  const std::scoped_lock lock(context.mutex);
  if (!context.image_fillers.contains(name)) {
    const auto module = compiler::build_opencl({"fill.cl", std::string(filler_source)}, "").module;
    std::vector<std::shared_ptr<core::Variants>> code;
    code.reserve(context.devices.size());
    for (cl_device_id device : context.devices) {
      code.push_back(core::Program(device->core, module).find_kernel(name));
    }
    context.image_fillers.emplace(name, std::move(code));
  }
  return context.image_fillers.at(name);
}

}  // namespace

ImagePart in_image(const _cl_mem& image, const size_t* origin, const size_t* region) {
  const Size3 size = image.image->size();
  Size3 extent = checked_extent(region);
  require(origin != nullptr, CL_INVALID_VALUE, "An origin is null.");
  for (size_t axis = 0; axis < size.size(); ++axis) {
    require(origin[axis] <= size[axis] && extent[axis] <= size[axis] - origin[axis],
            CL_INVALID_VALUE, "The region {} at {} does not lie within the image, of size {}.",
            extent, std::span(origin, 3), size);
  }
  const uint64_t texel = image.image->texel_bytes;
  const uint64_t row = image.image->layout.row_pitch * texel;
  const uint64_t slice = image.image->layout.slice_pitch * texel;
  extent[0] *= texel;
  return {{.buffer = image.core,
           .offset = origin[0] * texel + origin[1] * row + origin[2] * slice,
           .row_pitch = row,
           .slice_pitch = slice},
          extent};
}

// Unlike a buffer's rectangle, this may have slices that are not whole rows apart.
Region beside_image(const _cl_mem& image, const Size3& extent, const void* pointer,
                    size_t row_pitch, size_t slice_pitch) {
  constexpr uint64_t largest_pitch = uint64_t{1} << 47;
  const bool has_slices = image.image->slice_pitch != 0;
  const bool rows_are_slices = image.image->type == ImageType::LineArray;
  require(has_slices || slice_pitch == 0, CL_INVALID_VALUE,
          "The slice pitch is {}, but the image has no slices.", slice_pitch);
  if (row_pitch == 0) row_pitch = extent[0];
  require(row_pitch >= extent[0] && row_pitch <= largest_pitch, CL_INVALID_VALUE,
          "The row pitch ({}) cannot hold the bytes in a row ({}).", row_pitch, extent[0]);
  const uint64_t slice_bytes = rows_are_slices ? row_pitch : row_pitch * extent[1];
  if (slice_pitch == 0) slice_pitch = slice_bytes;
  require(slice_pitch >= slice_bytes && slice_pitch <= largest_pitch, CL_INVALID_VALUE,
          "The slice pitch ({}) cannot hold the bytes in a slice ({}).", slice_pitch, slice_bytes);
  if (rows_are_slices) slice_pitch = (row_pitch = slice_pitch) * extent[1];
  return at_pointer(image.context.get(), pointer, extent,
                    {.row_pitch = row_pitch, .slice_pitch = slice_pitch});
}

Transfer copy_image(cl_context context, cl_mem source, cl_mem destination,
                    const size_t* source_origin, const size_t* destination_origin,
                    const size_t* region) {
  checked_image(context, source);
  checked_image(context, destination);
  require(source->image->layout.format == destination->image->layout.format,
          CL_IMAGE_FORMAT_MISMATCH, "The two images have different formats.");
  const auto [from, extent] = in_image(*source, source_origin, region);
  return without_overlap({from, in_image(*destination, destination_origin, region).region, extent});
}

Transfer copy_image_to_buffer(cl_context context, cl_mem image, cl_mem buffer, const size_t* origin,
                              const size_t* region, size_t offset) {
  checked_buffer(context, buffer);
  require(checked_image(context, image).parent.get() != buffer ||
              image->image->type != ImageType::LineBuffer,
          CL_INVALID_MEM_OBJECT, "The image was made from the very buffer of the copy.");
  const auto [from, extent] = in_image(*image, origin, region);
  const Region packed{
      .offset = offset, .row_pitch = extent[0], .slice_pitch = extent[0] * extent[1]};
  return without_overlap({from, in_buffer(*buffer, packed, extent), extent});
}

Transfer copy_buffer_to_image(cl_context context, cl_mem buffer, cl_mem image, size_t offset,
                              const size_t* origin, const size_t* region) {
  Transfer transfer = copy_image_to_buffer(context, image, buffer, origin, region, offset);
  std::swap(transfer.from, transfer.to);
  return transfer;
}

ImageFilling fill_image(cl_context context, cl_mem image, const void* color, const size_t* origin,
                        const size_t* region) {
  in_image(checked_image(context, image), origin, region);
  require(color != nullptr, CL_INVALID_VALUE, "The fill's color is null.");
  const ImageLayout& layout = image->image->layout;
  std::array<uint32_t, 4> words{};
  std::memcpy(words.data(), color,
              layout.format.order == ChannelOrder::Depth ? sizeof(float) : sizeof words);
  ImageFilling filling{filler(*context, layout.format),
                       {3, {origin[0], origin[1], origin[2]}, checked_extent(region)}};
  filling.kernel.set_image(0, image->core, layout);
  filling.kernel.set_value(1, object_bytes(words));
  return filling;
}

}  // namespace plait::opencl
