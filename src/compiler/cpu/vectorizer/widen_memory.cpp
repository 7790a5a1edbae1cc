#include "compiler/cpu/streamed_stores.hpp"
#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"
#include "compiler/cpu/vectorizer/window.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// The run of elements in memory that a strided access touches, gaps included.
class Span {
 public:
  Span(unsigned lanes, unsigned per_lane, int64_t step) : per_lane_(per_lane), step_(step) {
    start_ = std::min<int64_t>(0, step * (lanes - 1));
    used_ = std::abs(step) * (lanes - 1) + per_lane;
    owners_.assign(std::max<uint64_t>(used_, std::abs(step) * lanes), -1);
    for (unsigned index = 0; index < lanes * per_lane; ++index) owners_[place(index)] = index;
  }

  int64_t start() const { return start_; }  // In elements, from the first lane's address.
  unsigned size() const { return owners_.size(); }
  unsigned used() const { return used_; }
  bool lanes_overlap() const { return std::abs(step_) < per_lane_; }

  // Between an element of the wide value and its place in the span. A gap's owner is -1.
  int place(unsigned index) const { return index / per_lane_ * step_ + index % per_lane_ - start_; }
  int owner(unsigned place) const { return owners_[place]; }

 private:
  unsigned per_lane_;
  int64_t step_;
  int64_t start_ = 0;
  unsigned used_ = 0;
  SmallVector<int, 64> owners_;
};

class Access {
 public:
  Access(LaneValues& values, Instruction& access, unsigned row, Value* on, bool may_be_idle)
      : values_(values),
        builder_(values.builder),
        access_(access),
        row_(row),
        on_(on),
        may_be_idle_(may_be_idle),
        pointer_(getLoadStorePointerOperand(&access)),
        type_(getLoadStoreType(&access)),
        element_bytes_(access.getDataLayout().getTypeStoreSize(type_->getScalarType())),
        alignment_(commonAlignment(getLoadStoreAlignment(&access), element_bytes_)),
        addresses_(values, pointer_, row, on) {
    if (auto* store = dyn_cast<StoreInst>(&access)) stored_ = store->getValueOperand();
  }

  Value* emit() {
    if (values_.shape(pointer_).is_lane_uniform()) return uniform(values_.first(pointer_, row_));
    const AccessPlan plan = plan_access(access_, values_.shape(pointer_), values_.small);
    if (!has_plain_elements()) {
      explain_scattering("no vector holds its type");
      return serialize(values_, access_, row_, on_);
    }
    if (plan.pattern == AccessPattern::Scattered || !can_mask(plan)) {
      explain_scattering(why_scattered(plan));
      return from_window_or([&] { return scattered(); });
    }
    if (!plan.needs_check) return strided(addresses_.first(), plan.stride);

    explain_scattering("its stride is only likely, whenever a check finds it broken");
    const Addresses::Guess guess = addresses_.guess(plan.stride);
    return choose(
        builder_, guess.holds,
        [&] {
          return plan.stride != 0 ? strided(guess.first, plan.stride)
                                  : broadcast(builder_, uniform(guess.first), values_.lanes());
        },
        [&] {
          return stored_ != nullptr ? scattered()
                                    : from_window_or([&] { return scattered_compactly(); });
        });
  }

 private:
  unsigned per_lane() const { return element_count(type_); }
  Type* wide() const { return wide_type(type_, values_.lanes()); }
  Span span_for(int64_t stride) const {
    return {values_.lanes(), per_lane(), stride / static_cast<int64_t>(element_bytes_)};
  }

  std::string why_scattered(const AccessPlan& plan) const {
    const Shape shape = values_.shape(pointer_);
    if (plan.pattern != AccessPattern::Scattered) {
      return "it needs a mask, which this processor lacks for such elements or gaps";
    }
    if (shape.linearity == Linearity::None) return "its address has no constant stride";
    return fmt::format("neighbouring work-items are {} bytes apart", shape.stride);
  }
  void explain_scattering(std::string_view reason) const {
    remark(access_,
           fmt::format("{}, because {}", stored_ != nullptr ? "a scatter" : "a gather", reason));
  }

  // Whether a vector of the elements has the layout of an array of them.
  bool has_plain_elements() const {
    return isPowerOf2_64(element_bytes_) && element_bytes_ <= 8 &&
           access_.getDataLayout().typeSizeEqualsStoreSize(type_->getScalarType());
  }

  bool can_mask(const AccessPlan& plan) const {
    if (plan.stride == 0) return true;
    const Span span = span_for(plan.stride);
    if (span.lanes_overlap() && !is_all_on(on_)) return false;
    const bool has_gaps = span.size() > values_.lanes() * per_lane();
    const bool needs_mask = !is_all_on(on_) || (has_gaps && stored_ != nullptr);
    if (!needs_mask || values_.unit.has_mask_registers) return true;
    return !has_gaps && element_bytes_ >= 4 && values_.unit.register_bytes >= 32;
  }

  bool has_instruction_for_each() const {
    const bool has_unit =
        values_.unit.has_mask_registers || (values_.unit.has_fast_gather && !stored_);
    return has_unit && per_lane() == 1 && element_bytes_ >= 4 && values_.lanes() >= 4;
  }

  Value* load_or_store(Value* pointer, Value* value) {
    if (value == nullptr) return builder_.CreateAlignedLoad(type_, pointer, alignment_);
    builder_.CreateAlignedStore(value, pointer, alignment_);
    return nullptr;
  }

  Value* uniform(Value* pointer) {
    if (may_be_idle_) {
      Value* spare = make_variable(builder_, type_);
      pointer = builder_.CreateSelect(any_lane(builder_, on_), pointer,
                                      builder_.CreateAddrSpaceCast(spare, pointer->getType()));
    }
    Value* value = nullptr;
    if (stored_ != nullptr && values_.shape(stored_).is_lane_uniform()) {
      value = values_.first(stored_, row_);
    } else if (stored_ != nullptr) {
      value =
          extract_lane(builder_, values_.wide(stored_, row_), type_, last_lane_on(builder_, on_));
    }
    return load_or_store(pointer, value);
  }

  // The elements of the span that belong to a lane that is on.
  Value* span_mask(const Span& span) {
    SmallVector<int, 64> picks;
    for (unsigned place = 0; place < span.size(); ++place) {
      picks.push_back(span.owner(place) < 0 ? values_.lanes() : span.owner(place) / per_lane());
    }
    return builder_.CreateShuffleVector(on_, Constant::getNullValue(on_->getType()), picks);
  }

  Value* strided(Value* first, int64_t stride) {
    const Span span = span_for(stride);
    Value* start = builder_.CreatePtrAdd(first, builder_.getInt64(span.start() * element_bytes_));
    if (values_.prefetches && getLoadStoreAddressSpace(&access_) == address_space::global) {
      prefetch(builder_, builder_.CreatePtrAdd(start, builder_.getInt64(prefetch_bytes)));
    }
    if (stored_ != nullptr) {
      Value* spread = shuffle(builder_, values_.wide(stored_, row_), span.size(),
                              [&](unsigned place) { return span.owner(place); });
      copy_stream_mark(access_,
                       *builder_.CreateMaskedStore(spread, start, alignment_, span_mask(span)));
      return nullptr;
    }
    if (is_all_on(on_)) return load_whole(start, span);
    Type* type = FixedVectorType::get(type_->getScalarType(), span.size());
    return shuffle(builder_, builder_.CreateMaskedLoad(type, start, alignment_, span_mask(span)),
                   element_count(wide()), [&](unsigned index) { return span.place(index); });
  }

  // Gaps between two lanes can be read, but not the one after the last. So the last piece is moved
  // back, to end where the last lane does.
  Value* load_whole(Value* start, const Span& span) {
    const unsigned count = element_count(wide());
    const unsigned piece = std::min<unsigned>(bit_floor(span.used()), bit_floor(count));
    const unsigned pieces = divideCeil(span.used(), piece);
    const unsigned last_start = span.used() - piece;
    SmallVector<Value*, 4> loaded;
    for (unsigned index = 0; index < pieces; ++index) {
      const uint64_t offset = std::min(index * piece, last_start) * element_bytes_;
      loaded.push_back(builder_.CreateAlignedLoad(
          FixedVectorType::get(type_->getScalarType(), piece),
          builder_.CreatePtrAdd(start, builder_.getInt64(offset)), alignment_));
    }
    const unsigned last_index = (pieces - 1) * piece;
    return shuffle(builder_, join_lanes(builder_, loaded), count, [&](unsigned index) {
      const unsigned place = span.place(index);
      return place < last_index ? place : place - last_start + last_index;
    });
  }

  Value* gather_or_scatter() {
    if (stored_ == nullptr)
      return builder_.CreateMaskedGather(wide(), addresses_.all(), alignment_, on_);
    builder_.CreateMaskedScatter(values_.wide(stored_, row_), addresses_.all(), alignment_, on_);
    return nullptr;
  }

  Value* from_window_or(function_ref<Value*()> otherwise) {
    auto* load = dyn_cast<LoadInst>(&access_);
    if (load == nullptr || values_.windows_left == 0 || !is_all_on(on_) || !addresses_.has_root() ||
        !may_fit_window(values_, *load)) {
      return otherwise();
    }
    --values_.windows_left;
    return load_from_window(values_, *load, addresses_, otherwise);
  }

  Value* scattered_compactly() {
    return has_instruction_for_each() ? gather_or_scatter()
                                      : serialize(values_, access_, row_, on_);
  }

  Value* scattered() {
    // Even a slow gather instruction beats moving the addresses of the lanes that are off.
    if (has_instruction_for_each() &&
        (values_.unit.has_fast_gather || (!is_all_on(on_) && stored_ == nullptr))) {
      return gather_or_scatter();
    }
    if (values_.favors_size || may_be_idle_) return scattered_compactly();
    Value* all =
        stored_ != nullptr ? repeat_last_on(builder_, values_.wide(stored_, row_), on_) : nullptr;
    SmallVector<Value*, 16> loaded;
    addresses_.for_each([&](Value* pointer) {
      Value* lane = builder_.getInt32(loaded.size());
      loaded.push_back(
          load_or_store(pointer, all ? extract_lane(builder_, all, type_, lane) : nullptr));
    });
    return stored_ != nullptr ? nullptr : join_lanes(builder_, loaded);
  }

  LaneValues& values_;
  IRBuilderBase& builder_;
  Instruction& access_;
  unsigned row_;
  Value* on_;
  bool may_be_idle_;
  Value* pointer_;
  Value* stored_ = nullptr;
  Type* type_;
  uint64_t element_bytes_;
  Align alignment_;
  Addresses addresses_;
};

}  // namespace

Value* widen_load(LaneValues& values, LoadInst& load, unsigned row, Value* on, bool may_be_idle) {
  return Access(values, load, row, on, may_be_idle).emit();
}

void widen_store(LaneValues& values, StoreInst& store, unsigned row, Value* on, bool may_be_idle) {
  Access(values, store, row, on, may_be_idle).emit();
}

}  // namespace plait::compiler::cpu
