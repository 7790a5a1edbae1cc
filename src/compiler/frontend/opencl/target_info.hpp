#pragma once

namespace clang {
class TargetInfo;
}

namespace plait::compiler::opencl {

// A target like `spir` that also knows the constraints of inline PTX. Clang counts its references.
clang::TargetInfo* with_ptx_constraints(clang::TargetInfo& spir);

}  // namespace plait::compiler::opencl
