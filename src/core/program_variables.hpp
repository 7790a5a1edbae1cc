#pragma once

#include "core/buffer.hpp"

namespace plait::core {

// The program-scope variables of `module` on `device`, with their first values, once their
// constructors have run. Null if there are none. Throws BuildFailed, with a log.
std::shared_ptr<Buffer> make_program_variables(Device& device, const Module& module);

}  // namespace plait::core
