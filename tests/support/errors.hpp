#pragma once

#include <string>

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace plait::test {

// EXPECT_THAT([&] { ... }, fails_with(ErrorKind::Io, "part of the message"))
inline auto fails_with(ErrorKind kind, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace plait::test
