#include "compiler/cpu/outlining.hpp"

#include <llvm/Transforms/Utils/CodeExtractor.h>

#include "compiler/cpu/analysis/control_flow.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

void outline(ArrayRef<Piece> pieces) {
  if (pieces.empty()) return;
  constexpr size_t fewest_instructions = 40;
  const CodeExtractorAnalysisCache cache(*pieces.front().first->getParent());
  for (const auto& [first, after] : pieces) {
    const BlockSet blocks = blocks_before(first, after);
    size_t instructions = 0;
    for (const BasicBlock* block : blocks) instructions += block->size();
    if (instructions < fewest_instructions) continue;
    if (Function* piece = CodeExtractor(blocks.getArrayRef()).extractCodeRegion(cache)) {
      piece->setLinkage(GlobalValue::ExternalLinkage);
      piece->addFnAttr(Attribute::NoInline);
    }
  }
}

}  // namespace plait::compiler::cpu
