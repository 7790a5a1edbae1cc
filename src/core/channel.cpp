#include "core/channel.hpp"

namespace plait::core {

void Channel::submit_on(Device& owner, const Copy& copy) {
  if (&owner == &device_) return submit(copy);
  submit_beside(owner, copy, last_tick_);
}

void Channel::submit_beside(Device& owner, const Copy& copy, Tick after) {
  auto& [side, last_tick] = side_streams_[&owner];
  if (!side) side = owner.make_stream();
  side->submit(Wait{stream_.get(), after});
  last_tick = side->submit(copy);
  submit(Wait{side.get(), last_tick});
}

void Channel::await_side_streams() {
  for (const auto& [owner, side] : side_streams_) {
    try {
      if (side.stream) side.stream->wait(side.last_tick, Stream::forever);
    } catch (const Error&) {
      continue;  // A copy that has failed is over too.
    }
  }
}

void Channel::wait_for(const std::shared_ptr<Stream>& other, Tick tick) {
  if (other == stream_) return;
  awaited_.push_back(other);
  submit(Wait{other.get(), tick});
}

void Channel::close() {
  stream_.reset();
  side_streams_.clear();
  awaited_.clear();
}

}  // namespace plait::core
