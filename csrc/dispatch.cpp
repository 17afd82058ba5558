#include "dispatch.hpp"

#include <cstdint>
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

#ifdef __x86_64__

// These ask the processor itself, as __builtin_cpu_supports needs a library that clang-cl does not
// link.
struct Registers {
  std::uint32_t eax, ebx, ecx, edx;
};

Registers cpuid(std::uint32_t leaf) {
  Registers r;
  __asm__("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx) : "a"(leaf), "c"(0));
  return r;
}

// Which registers the operating system saves. Volatile, as it faults unless OSXSAVE is set.
std::uint32_t saved_state() {
  std::uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_all(std::uint32_t bits, std::uint32_t wanted) { return (bits & wanted) == wanted; }

bool runs_avx2() {
  constexpr std::uint32_t kFma = 1 << 12, kOsxsave = 1 << 27, kAvx = 1 << 28, kAvx2 = 1 << 5;
  constexpr std::uint32_t kXmmAndYmm = 0x06;
  return cpuid(0).eax >= 7 && has_all(cpuid(1).ecx, kFma | kOsxsave | kAvx) &&
         has_all(cpuid(7).ebx, kAvx2) && has_all(saved_state(), kXmmAndYmm);
}

bool runs_avx512() {
  constexpr std::uint32_t kF = 1 << 16, kDq = 1 << 17, kVl = 1u << 31, kMasksAndZmm = 0xe0;
  return runs_avx2() && has_all(cpuid(7).ebx, kF | kDq | kVl) &&
         has_all(saved_state(), kMasksAndZmm);
}

#endif

std::vector<const Loops*> supported_levels() {
  std::vector levels{&baseline::table};
#ifdef __x86_64__
  if (runs_avx2()) levels.push_back(&avx2::table);
  if (runs_avx512()) levels.push_back(&avx512::table);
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
