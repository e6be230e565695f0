#include "wavekiln/runtime/vulkan/glsl/words.h"

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"

namespace wavekiln::vulkan {

std::vector<std::string> ToWords(const std::vector<std::string>& elements, DType dtype) {
  std::vector<std::string> words;
  if (IsComplex(dtype)) {
    for (const std::string& z : elements) words.insert(words.end(), {z + ".x", z + ".y"});
    return ToWords(words, PartOf(dtype));
  }
  const int bits = 8 * SizeOf(dtype);
  for (int at = 0; const std::string& x : elements) {
    if (bits == 64) {
      const std::string halves =
          IsFloating(dtype) ? "unpackDouble2x32(" + x + ")" : "unpackUint2x32(uint64_t(" + x + "))";
      words.insert(words.end(), {halves + ".x", halves + ".y"});
    } else if (at % 32 == 0) {
      words.push_back(absl::StrCat(IsFloating(dtype) ? "floatBitsToUint(" : "uint(", x, ")"));
    } else {
      words.back() = absl::StrCat("bitfieldInsert(", words.back(), ", uint(", x, "), ", at % 32,
                                  ", ", bits, ")");
    }
    at += bits;
  }
  return words;
}

std::string FromWords(const std::vector<std::string>& words, int element, DType dtype) {
  const std::string type = RegisterType(dtype);
  if (IsComplex(dtype)) {
    return absl::StrCat(type, "(", FromWords(words, 2 * element, PartOf(dtype)), ", ",
                        FromWords(words, 2 * element + 1, PartOf(dtype)), ")");
  }
  const int bits = 8 * SizeOf(dtype);
  const int at = element * bits;
  const std::string& word = words[at / 32];
  if (bits == 64) {
    return absl::StrCat(type, IsFloating(dtype) ? "(packDouble2x32" : "(packUint2x32", "(uvec2(",
                        word, ", ", words[at / 32 + 1], ")))");
  }
  if (bits == 32) return absl::StrCat(IsFloating(dtype) ? "uintBitsToFloat" : type, "(", word, ")");
  return absl::StrCat(type, "(bitfieldExtract(", IsSigned(dtype) ? "int(" : "(", word, "), ",
                      at % 32, ", ", bits, "))");
}

}  // namespace wavekiln::vulkan
