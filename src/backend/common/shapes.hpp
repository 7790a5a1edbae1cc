// Arithmetic on commands that every back end needs.
#pragma once

#include "device/commands.hpp"

namespace plait::backend {

// The same copy, with rows and slices that follow one another on both sides joined, and with
// pitches that are valid in every dimension.
Copy join_rows(Copy copy);

// A local size that divides `global_size`, of at most `items` work-items. Its width is a multiple
// of `lanes` where that is possible.
Size3 fit_local_size(const Size3& global_size, const Size3& limit, uint64_t items, uint64_t lanes);

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace plait::backend
