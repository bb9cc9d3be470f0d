#pragma once

namespace hitstream::pixel {

/// In cm.
struct Vector3 {
  float x;
  float y;
  float z;
};

}  // namespace hitstream::pixel
