#include "core/devices.hpp"

#include "base/options.hpp"
#include "core/variants.hpp"

namespace plait::core {

const backend::Discovery& devices() {
  static const backend::Discovery found = [] {
    configured_variant_mode();  // A misspelled option is reported now, not at the first build.
    return backend::discover_devices(options().devices);
  }();
  return found;
}

}  // namespace plait::core
