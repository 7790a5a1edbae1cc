// The binary interface of libplait-kompute, on which the classes of kp:: are thin layers. It has no
// type of Vulkan-Hpp in it, so a program may use any version of the Vulkan headers. Everything here
// reports failure by throwing a std::runtime_error.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <vulkan/vulkan_core.h>

#pragma GCC visibility push(default)

namespace kp {

// A number of groups, not of invocations.
using Workgroup = std::array<uint32_t, 3>;
using Constants = std::vector<float>;

namespace detail {

enum class MemoryTypes {
  eDevice = 0,         // A copy on the host and one on the device, which only syncs bring together.
  eHost = 1,           // One copy, which both can use.
  eStorage = 2,        // One copy, on the device.
  eDeviceAndHost = 3,  // As eHost.
};

enum class DataTypes {
  eBool = 0,
  eInt = 1,
  eUnsignedInt = 2,
  eFloat = 3,
  eDouble = 4,
  eCustom = 5,
  eShort = 6,
  eUnsignedShort = 7,
  eChar = 8,
  eUnsignedChar = 9,
};

const char* name_of(MemoryTypes type);
const char* name_of(DataTypes type);
// Zero for eCustom.
uint32_t size_of(DataTypes type);

// A tensor is one row, with one channel.
struct Layout {
  bool is_image;
  uint64_t width;
  uint32_t height;
  uint32_t channels;
  uint32_t element_bytes;
  DataTypes data_type;
  MemoryTypes memory_type;
};

// Values of any one type, as bytes.
struct RawValues {
  RawValues() = default;
  RawValues(const void* data, size_t count, size_t element_size)
      : bytes(static_cast<const char*>(data), count * element_size), element_bytes(element_size) {}
  template <typename T>
  explicit RawValues(const std::vector<T>& values)
      : RawValues(values.data(), values.size(), sizeof(T)) {}

  template <typename T>
  std::vector<T> as() const {
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
  }

  std::string bytes;  // A few values need no allocation in this.
  size_t element_bytes = 0;
};

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

// The bytes of a tensor or an image.
class Storage : public Object {
 public:
  // The host's copy, which never moves. Null for eStorage.
  virtual void* host() = 0;
  // Fills the host's copy, if there is one.
  virtual void write(const void* data) = 0;
  // Throws unless their sizes and types agree.
  virtual void check_copy_to(const Storage& target) const = 0;
  // New storage on the same device.
  virtual std::shared_ptr<Storage> sibling(const Layout& layout) = 0;
  // Work in flight still completes. Whatever was recorded with it can run no more.
  virtual void destroy() = 0;

  // These need a Vulkan device.
  virtual VkBuffer vulkan_buffer() = 0;
  virtual VkImage vulkan_image() = 0;
  virtual VkImageView vulkan_image_view() = 0;
};

// A compiled shader and what is bound to it.
class Pipeline : public Object {
 public:
  virtual void destroy() = 0;
};

// On the device of the bindings, of which there is at least one.
std::shared_ptr<Pipeline> make_pipeline(const std::vector<Storage*>& bindings,
                                        const std::vector<uint32_t>& spirv,
                                        const RawValues& specialization, size_t push_bytes);

// What a sequence has recorded. Its commands take effect in order. Destroying it waits for them.
class Commands : public Object {
 public:
  // Calls `operation`, which adds commands through `commands_of`. If that throws, none of them
  // stay. Only a custom operation on a Vulkan device gets a command buffer that is not null.
  virtual void record(const std::function<void(VkCommandBuffer)>& operation, bool is_custom) = 0;
  virtual void clear() = 0;

  virtual void upload(Storage& storage) = 0;
  virtual void download(Storage& storage) = 0;
  virtual void copy(Storage& from, Storage& to) = 0;
  // Between the host's copies, where those are not the device's.
  virtual void copy_on_host(Storage& from, Storage& to) = 0;
  // For raw commands that follow.
  virtual void bind(Pipeline& pipeline, const RawValues& push) = 0;
  virtual void dispatch(Pipeline& pipeline, const RawValues& push, const Workgroup& groups) = 0;

  virtual void run() = 0;
  virtual void start() = 0;
  // Whether all that was started completed in time.
  virtual bool wait(uint64_t nanoseconds) = 0;
  virtual std::vector<uint64_t> timestamps() = 0;
};

// The commands that this thread is recording into `handle`.
Commands& commands_of(VkCommandBuffer handle);

// A device and the queues that a manager has on it.
class Runtime : public Object {
 public:
  virtual std::shared_ptr<Storage> make_storage(const Layout& layout) = 0;
  virtual std::unique_ptr<Commands> make_commands(uint32_t queue, uint32_t timed_operations) = 0;
  virtual void describe(VkPhysicalDeviceProperties& properties) const = 0;
  // See `list_devices`.
  virtual VkInstance instance(bool accepts_stand_ins) const = 0;
};

std::shared_ptr<Runtime> open_runtime(uint32_t device, const std::vector<uint32_t>& families,
                                      const std::vector<std::string>& extensions);
// The instance and the queue may be null.
std::shared_ptr<Runtime> borrow_runtime(VkInstance instance, VkPhysicalDevice physical_device,
                                        VkDevice device, VkQueue queue, uint32_t family);

// A device that Vulkan does not serve gets a stand-in for a handle, which only the functions of
// `find_vulkan_function` understand. If the program could pass it to any other, it is left out.
std::vector<VkPhysicalDevice> list_devices(bool accepts_stand_ins);
// As vkGetInstanceProcAddr. With no instance, it finds what the Vulkan loader exports.
PFN_vkVoidFunction VKAPI_CALL find_vulkan_function(VkInstance instance, const char* name);

std::vector<uint32_t> compile_glsl(const std::string& source,
                                   const std::vector<std::string>& defines,
                                   const std::vector<std::string>& include_folders);
const std::vector<uint32_t>& multiplication_shader();

}  // namespace detail
}  // namespace kp

#pragma GCC visibility pop
