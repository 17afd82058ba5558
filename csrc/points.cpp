#include "points.hpp"

namespace kdefast {

double read_element(const void* address, Element element) {
  return element.cast(address, [](const auto* value) { return static_cast<double>(*value); });
}

}  // namespace kdefast
