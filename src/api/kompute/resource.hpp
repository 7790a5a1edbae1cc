#pragma once

#include "api/kompute/hardware.hpp"

namespace plait::kompute {

// Something that commands use, and that a program can destroy after recording them.
class Resource {
 public:
  bool is_destroyed() const { return !hardware_; }
  // Null once destroyed.
  const std::shared_ptr<Hardware>& hardware() const { return hardware_; }

 protected:
  explicit Resource(std::shared_ptr<Hardware> hardware) : hardware_(std::move(hardware)) {}

  // The last step of destroying it.
  void release_hardware() { hardware_.reset(); }

 private:
  std::shared_ptr<Hardware> hardware_;
};

}  // namespace plait::kompute
