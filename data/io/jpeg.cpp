#include "falconet/data/io/jpeg.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>
#include <span>

#include "falconet/data/io/limits.h"

// clang-format off: jpeglib.h needs <cstdio> first, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace falconet {
namespace {

/// Each scan of a progressive JPEG visits every block. Encoders write about 10.
constexpr int kMaxJpegScans = 200;

/// libjpeg's decompressor, with the header read. Its callbacks report failures by throwing, where a
/// C program would call longjmp.
class JpegDecoder {
 public:
  explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
    info.err = jpeg_std_error(&error_manager_);
    info.client_data = this;
    error_manager_.error_exit = throw_last_message;
    error_manager_.emit_message = handle_warning;
    jpeg_create_decompress(&info);
    info.progress = &progress_manager_;
    jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&info, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&info, TRUE);
    validate_image_size(info.image_width, info.image_height);
  }

  /// A progressive JPEG that ends between two scans decodes without a warning, but is blurred.
  void require_all_scans() const {
    if (!has_reached_end_ || info.coef_bits == nullptr) return;
    for (const auto& missing_bits : std::span(info.coef_bits, info.num_components)) {
      require_not_truncated(std::ranges::count(missing_bits, 0) == DCTSIZE2, bytes_);
    }
  }

  jpeg_decompress_struct info{};

 private:
  static JpegDecoder& get_decoder(j_common_ptr common) {
    return *static_cast<JpegDecoder*>(common->client_data);
  }

  [[noreturn]] static void throw_last_message(j_common_ptr common) {
    if (common->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    require_not_truncated(!get_decoder(common).has_reached_end_, get_decoder(common).bytes_);
    std::array<char, JMSG_LENGTH_MAX> message{};
    common->err->format_message(common, message.data());
    fail("the JPEG data is corrupt or not supported: {}", message.data());
  }

  /// After some warnings, libjpeg would fill the undecodable blocks with gray. Those are errors.
  static void handle_warning(j_common_ptr common, int /*level*/) {
    const int code = common->err->msg_code;
    if (code == JWRN_JPEG_EOF) get_decoder(common).has_reached_end_ = true;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) {
      throw_last_message(common);
    }
  }

  static void limit_scan_count(j_common_ptr common) {
    require(get_decoder(common).info.input_scan_number <= kMaxJpegScans,
            "the JPEG has more than the limit of {} scans", kMaxJpegScans);
  }

  std::string_view bytes_;
  bool has_reached_end_ = false;
  jpeg_error_mgr error_manager_{};
  jpeg_progress_mgr progress_manager_{.progress_monitor = limit_scan_count};
  /// A member, so that it also runs if the constructor throws.
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> cleanup_{
      &info, &jpeg_destroy_decompress};
};

/// JPEG files store CMYK inverted, so red = C * K / 255, and likewise green and blue.
std::vector<std::uint8_t> convert_cmyk_to_rgb(const std::vector<std::uint8_t>& cmyk) {
  std::vector<std::uint8_t> rgb(cmyk.size() / 4 * 3);
  for (std::size_t i = 0; i < cmyk.size() / 4; ++i) {
    for (int c = 0; c < 3; ++c) rgb[3 * i + c] = (cmyk[4 * i + c] * cmyk[4 * i + 3] + 127) / 255;
  }
  return rgb;
}

}  // namespace

ImageHeader parse_jpeg_header(std::string_view bytes) {
  const JpegDecoder decoder(bytes);
  const jpeg_decompress_struct& info = decoder.info;
  // An embedded thumbnail has an end marker too, so only the scans are searched. The search runs
  // backward, because the marker is last unless a phone has appended data. Without the marker, only
  // decoding shows whether the scans are complete.
  const std::string_view scans(reinterpret_cast<const char*>(info.src->next_input_byte),
                               info.src->bytes_in_buffer);
  if (scans.rfind("\xFF\xD9") == scans.npos) decode_jpeg(bytes, kMaxJpegReduction);

  ImageHeader header{ImageFormat::jpeg, validate_image_size(info.image_width, info.image_height)};
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (!data.starts_with(kExifSignature)) continue;
    header.orientation = Orientation::from_exif(data);
    break;
  }
  return header;
}

Raster decode_jpeg(std::string_view bytes, int reduction) {
  JpegDecoder decoder(bytes);
  jpeg_decompress_struct& info = decoder.info;
  const bool is_cmyk = info.out_color_space == JCS_CMYK;
  if (!is_cmyk) info.out_color_space = JCS_RGB;
  info.scale_denom = reduction;
  jpeg_start_decompress(&info);
  decoder.require_all_scans();

  const Index row_size = Index{info.output_width} * info.output_components;
  std::vector<std::uint8_t> samples;
  samples.reserve(row_size * info.output_height);
  while (info.output_scanline < info.output_height) {
    // Grows with the decoded rows, so a false size in the header touches no memory.
    samples.resize(samples.size() + row_size);
    JSAMPROW row = &samples[samples.size() - row_size];
    jpeg_read_scanlines(&info, &row, 1);
  }
  return {validate_image_size(info.output_width, info.output_height), 3,
          is_cmyk ? convert_cmyk_to_rgb(samples) : std::move(samples)};
}

}  // namespace falconet
