#pragma once

#include <map>
#include <memory>
#include <vector>

#include "device/device.hpp"

namespace plait::core {

// A queue's way to its device: one stream, and the means to order it with others. The queue
// serializes all calls but those of `device` and `stream`.
class Channel {
 public:
  Channel(Device& device, std::unique_ptr<Stream> stream)
      : device_(device), stream_(std::move(stream)) {}

  Device& device() const { return device_; }
  const std::shared_ptr<Stream>& stream() const { return stream_; }
  Tick last_tick() const { return last_tick_; }

  void submit(const Command& command) { last_tick_ = stream_->submit(command); }
  void replay(const Recording& recording) { last_tick_ = stream_->replay(recording); }
  // Runs a copy of any device's memory in order with this stream.
  void submit_on(Device& owner, const Copy& copy);
  // Likewise, but on another stream, where it starts after the tick `after` of this one.
  void submit_beside(Device& owner, const Copy& copy, Tick after);
  // A stream that fails waits for nothing more, though such copies may still be running.
  void await_side_streams();
  void wait_for(const std::shared_ptr<Stream>& other, Tick tick);

  // Moves out the streams waited for since the last call. They must live until `last_tick`.
  void hand_over_awaited(std::vector<std::shared_ptr<Stream>>& empty) { awaited_.swap(empty); }
  // Waits for the streams and destroys them.
  void close();

 private:
  struct Side {
    std::unique_ptr<Stream> stream;
    Tick last_tick = 0;
  };

  Device& device_;
  std::shared_ptr<Stream> stream_;
  std::map<Device*, Side> side_streams_;
  std::vector<std::shared_ptr<Stream>> awaited_;
  Tick last_tick_ = 0;
};

}  // namespace plait::core
