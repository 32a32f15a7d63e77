// SPDX-License-Identifier: MIT
//
// Usage: random_model FILE
//
// Writes a small language model with the architecture of Llama and seeded random weights, in the
// GGUF format of llama.cpp. It knows the words w0, w1 and so on, and says nothing else.
#include <ggml.h>
#include <gguf.h>

#include <cmath>
#include <format>
#include <iostream>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

constexpr int kLayers = 2;
constexpr int kWidth = 256;  // The least that all of llama.cpp's quantised types can divide.
constexpr int kHeads = 4;
constexpr int kKeyHeads = 2;
constexpr int kKeyWidth = kWidth / kHeads * kKeyHeads;
constexpr int kHiddenWidth = 512;
constexpr int kOtherTokens = 3 + 256;  // Unknown, start and end, and one for each byte.
constexpr int kWords = 253;
constexpr int kTokens = kOtherTokens + kWords;

class Model {
 public:
  Model() {
    gguf_set_val_str(file(), "general.architecture", "llama");
    for (const auto& [key, value] : {std::pair{"block_count", kLayers},
                                     {"context_length", 256},
                                     {"embedding_length", kWidth},
                                     {"feed_forward_length", kHiddenWidth},
                                     {"attention.head_count", kHeads},
                                     {"attention.head_count_kv", kKeyHeads}})
      gguf_set_val_u32(file(), std::format("llama.{}", key).c_str(), value);
    gguf_set_val_f32(file(), "llama.attention.layer_norm_rms_epsilon", 1e-5F);
    add_vocabulary();
    add_weights();
  }

  bool write(const char* path) const { return gguf_write_to_file(file(), path, false); }

 private:
  gguf_context* file() const { return file_.get(); }

  void add_vocabulary() {
    enum Kind : int32_t { kNormal = 1, kUnknown = 2, kControl = 3, kByte = 6 };
    std::vector<std::string> tokens = {"<unk>", "<s>", "</s>"};
    std::vector<int32_t> kinds = {kUnknown, kControl, kControl};
    for (int byte = 0; byte < 256; ++byte)
      tokens.push_back(std::format("<0x{:02X}>", byte));
    kinds.resize(tokens.size(), kByte);
    for (int word = 0; word < kWords; ++word)
      tokens.push_back(std::format("\u2581w{}", word));  // That character stands for a space.
    kinds.resize(tokens.size(), kNormal);

    std::vector<const char*> texts;
    texts.reserve(tokens.size());
    for (const std::string& token : tokens)
      texts.push_back(token.c_str());
    gguf_set_val_str(file(), "tokenizer.ggml.model", "llama");
    gguf_set_arr_str(file(), "tokenizer.ggml.tokens", texts.data(), texts.size());
    gguf_set_arr_data(file(), "tokenizer.ggml.token_type", GGUF_TYPE_INT32, kinds.data(),
                      kinds.size());
  }

  void add_weights() {
    add_matrix("token_embd", kWidth, kTokens);
    for (int layer = 0; layer < kLayers; ++layer) {
      const std::string block = std::format("blk.{}.", layer);
      add_norm(block + "attn_norm");
      add_matrix(block + "attn_q", kWidth, kWidth);
      add_matrix(block + "attn_k", kWidth, kKeyWidth);
      add_matrix(block + "attn_v", kWidth, kKeyWidth);
      add_matrix(block + "attn_output", kWidth, kWidth);
      add_norm(block + "ffn_norm");
      add_matrix(block + "ffn_gate", kWidth, kHiddenWidth);
      add_matrix(block + "ffn_up", kWidth, kHiddenWidth);
      add_matrix(block + "ffn_down", kHiddenWidth, kWidth);
    }
    add_norm("output_norm");
    // The other tokens get a score of zero, which some word always beats.
    std::ranges::fill(add_matrix("output", kWidth, kTokens).first(size_t{kWidth} * kOtherTokens),
                      0);
  }

  // The weights are scaled so that the outputs are about as large as the inputs.
  std::span<float> add_matrix(const std::string& name, int inputs, int outputs) {
    const float bound = std::sqrt(3.0F / static_cast<float>(inputs));
    return add(name, ggml_new_tensor_2d(tensors_.get(), GGML_TYPE_F32, inputs, outputs), -bound,
               bound);
  }
  void add_norm(const std::string& name) {
    add(name, ggml_new_tensor_1d(tensors_.get(), GGML_TYPE_F32, kWidth), 0.5F, 1.5F);
  }

  std::span<float> add(const std::string& name, ggml_tensor* tensor, float least, float most) {
    const std::span weights(static_cast<float*>(tensor->data), ggml_nelements(tensor));
    for (float& weight : weights)
      weight = std::uniform_real_distribution(least, most)(random_);
    gguf_add_tensor(file(), ggml_set_name(tensor, (name + ".weight").c_str()));
    return weights;
  }

  std::mt19937 random_{1};
  std::unique_ptr<ggml_context, void (*)(ggml_context*)> tensors_{
      ggml_init({.mem_size = 16 << 20, .mem_buffer = nullptr, .no_alloc = false}), ggml_free};
  std::unique_ptr<gguf_context, void (*)(gguf_context*)> file_{gguf_init_empty(), gguf_free};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2)
    throw std::invalid_argument("usage: random_model FILE");
  return Model().write(argv[1]) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
