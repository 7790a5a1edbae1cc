#include "core/channel.hpp"

namespace plait::core {

void Channel::submit_on(Device& owner, const Copy& copy) {
  if (&owner == &device_) return submit(copy);
  submit_beside(owner, copy, last_tick_);
}

void Channel::submit_beside(Device& owner, const Copy& copy, Tick after) {
  std::unique_ptr<Stream>& side = side_streams_[&owner];
  if (!side) side = owner.make_stream();
  side->submit(Wait{stream_.get(), after});
  submit(Wait{side.get(), side->submit(copy)});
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
