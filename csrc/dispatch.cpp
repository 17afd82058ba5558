#include "dispatch.hpp"

#include <vector>

namespace kdefast {

namespace baseline {
extern const Loops table;
}
namespace avx2 {
extern const Loops table;
}
namespace avx512 {
extern const Loops table;
}

namespace {

std::vector<const Loops*> supported_levels() {
  std::vector levels{&baseline::table};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return levels;
  levels.push_back(&avx2::table);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    levels.push_back(&avx512::table);
  }
#endif
  return levels;
}

const std::vector<const Loops*> levels = supported_levels();
const Loops* active = levels.back();

}  // namespace

const Loops& loops() { return *active; }
int simd_level_count() { return static_cast<int>(levels.size()); }
const char* simd_level_name(int level) { return levels.at(level)->name; }
void use_simd_level(int level) { active = levels.at(level); }

}  // namespace kdefast
