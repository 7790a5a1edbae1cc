#include "ops/jpeg.hpp"

#include <cstring>

#include <dlfcn.h>
#include <turbojpeg.h>

namespace plait::ops {
namespace {

using core::Access;
using Buffers = std::span<const std::span<std::byte>>;

// The format allows 65,535, but the library a little less.
constexpr int longest_side = 65500;

void* library() {
  static void* const handle = dlopen("libturbojpeg.so.0", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

#define TURBO(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))

class Codec {
 public:
  explicit Codec(tjhandle handle) : handle_(handle, TURBO(tjDestroy)) {
    if (handle == nullptr) throw std::bad_alloc();
  }

  tjhandle get() const { return handle_.get(); }
  void check(int status, std::string_view action) const {
    if (status == 0) return;
    fail(ErrorKind::InvalidArgument, "Cannot {} the JPEG: {}.", action,
         TURBO(tjGetErrorStr2)(get()));
  }

 private:
  std::unique_ptr<void, decltype(&tjDestroy)> handle_;
};

unsigned char* bytes_of(std::span<std::byte> buffer) {
  return reinterpret_cast<unsigned char*>(buffer.data());
}

void encode(int width, int height, int quality, std::span<std::byte> image,
            std::span<std::byte> jpeg, std::span<std::byte> jpeg_size) {
  std::memset(jpeg_size.data(), 0, sizeof(uint64_t));
  const Codec codec(TURBO(tjInitCompress)());
  unsigned char* encoded = nullptr;
  unsigned long size = 0;
  const int status = TURBO(tjCompress2)(codec.get(), bytes_of(image), width, 0, height, TJPF_RGB,
                                        &encoded, &size, TJSAMP_420, quality, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, decltype(&tjFree)> owner(encoded, TURBO(tjFree));
  codec.check(status, "encode");
  if (size > jpeg.size()) {
    fail(ErrorKind::InvalidArgument, "The JPEG takes {} bytes, but its buffer has {}.", size,
         jpeg.size());
  }
  std::memcpy(jpeg.data(), encoded, size);
  std::ranges::copy(object_bytes(uint64_t{size}), jpeg_size.begin());
}

void decode(std::span<std::byte> image, std::span<std::byte> jpeg, std::span<std::byte> jpeg_size) {
  uint64_t size = 0;
  std::memcpy(&size, jpeg_size.data(), sizeof size);
  if (size == 0 || size > jpeg.size()) {
    fail(ErrorKind::InvalidArgument, "The JPEG's size is given as {} bytes, but its buffer has {}.",
         size, jpeg.size());
  }
  const Codec codec(TURBO(tjInitDecompress)());
  int width = 0;
  int height = 0;
  int ignored = 0;
  codec.check(TURBO(tjDecompressHeader3)(codec.get(), bytes_of(jpeg), size, &width, &height,
                                         &ignored, &ignored),
              "read");
  if (width < 1 || height < 1) fail(ErrorKind::InvalidArgument, "The JPEG holds no image.");
  if (const uint64_t needed = uint64_t{3} * width * height; needed > image.size()) {
    fail(ErrorKind::InvalidArgument,
         "The JPEG's {} by {} pixels take {} bytes, but the image's buffer has {}.", width, height,
         needed, image.size());
  }
  // Warnings are about damage, such as data that ends early.
  codec.check(TURBO(tjDecompress2)(codec.get(), bytes_of(jpeg), size, bytes_of(image), width, 0,
                                   height, TJPF_RGB, TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS),
              "decode");
}

}  // namespace

bool has_jpeg() {
  return library() != nullptr;
}

void encode_jpeg(Plan& plan, int width, int height, int quality, const JpegBuffers& buffers) {
  expect(std::min(width, height) >= 1 && std::max(width, height) <= longest_side,
         Misfit::Aspect::Attribute,
         "The image is {} by {}, but a JPEG's sides must be from 1 to {}.", width, height,
         longest_side);
  expect(quality >= 1 && quality <= 100, Misfit::Aspect::Attribute,
         "A JPEG's quality must be from 1 to 100, but is {}.", quality);
  plan.call_host(
      {{buffers.image}, {buffers.jpeg, Access::ReadWrite}, {buffers.jpeg_size, Access::ReadWrite}},
      [=](Buffers it) { encode(width, height, quality, it[0], it[1], it[2]); });
}

void decode_jpeg(Plan& plan, const JpegBuffers& buffers) {
  plan.call_host({{buffers.image, Access::ReadWrite}, {buffers.jpeg}, {buffers.jpeg_size}},
                 [](Buffers it) { decode(it[0], it[1], it[2]); });
}

}  // namespace plait::ops
