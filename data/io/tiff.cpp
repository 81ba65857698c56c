#include "falconet/data/io/tiff.h"

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <memory>
#include <ranges>

#include "falconet/core/base/mapped_file.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

/// A libtiff handle on a file in memory. Errors are recorded, and warnings are discarded.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    errno = 0;
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), &TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxFileBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record_message, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record_message, nullptr);
    handle_.reset(TIFFClientOpenExt(
        "TIFF", "rm", this, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; },
        seek_offset, [](thandle_t) { return 0; },
        [](thandle_t file) { return toff_t{static_cast<TiffFile*>(file)->bytes_.size()}; }, nullptr,
        nullptr, options.get()));
    require_success(handle_ != nullptr);
  }

  TIFF* handle() const { return handle_.get(); }

  void require_success(bool has_succeeded) const {
    if (has_succeeded) return;
    throw_if_out_of_memory();
    fail("the TIFF is corrupt, truncated or not supported: {}", error_.data());
  }

  /// Returns the format's default if the tag is absent, and `value` if there is no default.
  template <class T>
  Index get_tag(std::uint32_t tag, T value = 0) const {
    TIFFGetFieldDefaulted(handle(), tag, &value);
    return value;
  }

  /// The size in two tags, such as ImageWidth and ImageLength. Throws if it exceeds the limits.
  ImageSize get_size(std::uint32_t width_tag = TIFFTAG_IMAGEWIDTH,
                     std::uint32_t height_tag = TIFFTAG_IMAGELENGTH) const {
    return validate_image_size(get_tag<std::uint32_t>(width_tag),
                               get_tag<std::uint32_t>(height_tag));
  }

 private:
  /// Returning 1 stops libtiff from printing.
  static int record_message(TIFF*, void* file, const char*, const char* format, va_list arguments) {
    if (file == nullptr) return 1;
    auto& error = static_cast<TiffFile*>(file)->error_;
    std::vsnprintf(error.data(), error.size(), format, arguments);
    return 1;
  }

  static tmsize_t read_bytes(thandle_t handle, void* output, tmsize_t count) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    if (file.offset_ >= file.bytes_.size()) return 0;
    const std::size_t read_count =
        file.bytes_.copy(static_cast<char*>(output), count, file.offset_);
    file.offset_ += read_count;
    return static_cast<tmsize_t>(read_count);
  }

  static toff_t seek_offset(thandle_t handle, toff_t offset, int origin) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? file.offset_ : file.bytes_.size();
    return file.offset_ = offset;
  }

  std::string_view bytes_;
  toff_t offset_ = 0;
  std::array<char, 200> error_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, &TIFFClose};
};

/// What the samples of a pixel mean.
struct TiffLayout {
  Index photometric = 0;
  Index bit_count = 0;
  Index sample_count = 0;
  std::vector<Index> channel_samples;  ///< The sample index of each channel of the Raster.
  bool is_premultiplied = false;

  /// False for bit-packed samples and for color spaces such as YCbCr, which libtiff converts.
  bool has_plain_samples() const { return bit_count >= 8 && photometric <= PHOTOMETRIC_PALETTE; }
};

TiffLayout read_tiff_layout(const TiffFile& file) {
  TiffLayout layout{file.get_tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
                    file.get_tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
                    file.get_tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  if (!layout.has_plain_samples()) return layout;
  std::uint16_t extra_count = 0;
  const std::uint16_t* extra_kinds = nullptr;
  TIFFGetField(file.handle(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
  const int last_kind = extra_count > 0 ? extra_kinds[extra_count - 1] : EXTRASAMPLE_UNSPECIFIED;
  const bool has_alpha = last_kind != EXTRASAMPLE_UNSPECIFIED;
  Index band_count = layout.sample_count - (has_alpha ? 1 : 0);
  // Bands after red, green and blue, such as near infrared, are not used.
  if (layout.photometric == PHOTOMETRIC_RGB) band_count = std::min<Index>(band_count, 3);
  require(band_count == 1 || (band_count == 3 && layout.photometric != PHOTOMETRIC_PALETTE),
          "the TIFF has {} bands, but must have 1 or 3; save the bands to use as gray or RGB",
          band_count);
  for (Index band = 0; band < band_count; ++band) layout.channel_samples.push_back(band);
  if (has_alpha) layout.channel_samples.push_back(layout.sample_count - 1);
  layout.is_premultiplied = last_kind == EXTRASAMPLE_ASSOCALPHA;
  return layout;
}

/// A TIFF stores its pixels as a grid of blocks: tiles, or strips that span the image's width. A
/// block has all samples of its pixels or, in a planar file, only one.
template <class Stored, class Sample = float>
Raster read_tiff_blocks(const TiffFile& file, const TiffLayout& layout) {
  TIFF* tiff = file.handle();
  const ImageSize size = file.get_size();
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const Index strip_height = file.get_tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
  const ImageSize block =
      is_tiled ? file.get_size(TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH)
               : validate_image_size(size.width, std::min<Index>(size.height, strip_height));
  const bool is_planar = file.get_tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Index stride = is_planar ? 1 : layout.sample_count;
  const Index row_bytes = block.width * stride * Index{sizeof(Stored)};
  require(row_bytes * block.height <= kMaxFileBytes, "a TIFF block exceeds the limit of {} bytes",
          kMaxFileBytes);
  const auto buffer = std::make_unique_for_overwrite<Stored[]>(block.width * stride * block.height);
  const auto read_block = [&](Index left, Index top, Index plane, Index byte_count) {
    const Index read_count =
        is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane),
                                       buffer.get(), byte_count)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), buffer.get(),
                                        byte_count);
    file.require_success(read_count == byte_count);
  };

  const int channel_count = static_cast<int>(layout.channel_samples.size());
  std::vector<Sample> samples;
  for (Index top = 0; top < size.height; top += block.height) {
    const Index row_count = std::min<Index>(block.height, size.height - top);
    for (Index left = 0; left < size.width; left += block.width) {
      const Index column_count = std::min<Index>(block.width, size.width - left);
      for (const auto [channel, sample] : std::views::enumerate(layout.channel_samples)) {
        if (is_planar || channel == 0) read_block(left, top, sample, row_count * row_bytes);
        // Grows with the decoded rows, so a false size in the header allocates nothing.
        samples.resize((top + row_count) * size.width * channel_count);
        for (Index y = 0; y < row_count; ++y) {
          const Stored* input = &buffer[y * block.width * stride + (is_planar ? 0 : sample)];
          Sample* output = &samples[((top + y) * size.width + left) * channel_count + channel];
          for (Index x = 0; x < column_count; ++x) {
            output[x * channel_count] = static_cast<Sample>(input[x * stride]);
          }
        }
      }
    }
  }
  if (std::is_integral_v<Sample> && layout.photometric == PHOTOMETRIC_MINISWHITE) {
    for (std::size_t i = 0; i < samples.size(); i += channel_count) {
      samples[i] = std::numeric_limits<Sample>::max() - samples[i];
    }
  }
  return {size, channel_count, std::move(samples), {}, layout.is_premultiplied};
}

using TiffBlockReader = Raster (*)(const TiffFile&, const TiffLayout&);

TiffBlockReader select_block_reader(const TiffFile& file, Index bit_count) {
  const Index format = file.get_tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (format == SAMPLEFORMAT_UINT) {
    if (bit_count == 8) return read_tiff_blocks<std::uint8_t, std::uint8_t>;
    if (bit_count == 16) return read_tiff_blocks<std::uint16_t, std::uint16_t>;
    if (bit_count == 32) return read_tiff_blocks<std::uint32_t>;
    if (bit_count == 64) return read_tiff_blocks<std::uint64_t>;
  } else if (format == SAMPLEFORMAT_INT) {
    if (bit_count == 8) return read_tiff_blocks<std::int8_t>;
    if (bit_count == 16) return read_tiff_blocks<std::int16_t>;
    if (bit_count == 32) return read_tiff_blocks<std::int32_t>;
    if (bit_count == 64) return read_tiff_blocks<std::int64_t>;
  } else if (format == SAMPLEFORMAT_IEEEFP) {
    if (bit_count == 32) return read_tiff_blocks<float>;
    if (bit_count == 64) return read_tiff_blocks<double>;
  }
  fail("{}-bit samples with SampleFormat {} are not supported; save the TIFF as uint16 or float32",
       bit_count, format);
}

/// The color map has one 16-bit entry per possible index.
std::vector<Rgb> read_tiff_palette(const TiffFile& file, Index bit_count) {
  const std::uint16_t* red = nullptr;
  const std::uint16_t* green = nullptr;
  const std::uint16_t* blue = nullptr;
  file.require_success(TIFFGetField(file.handle(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0);
  std::vector<Rgb> palette(Index{1} << bit_count);
  const auto get_high_byte = [](int value) { return static_cast<std::uint8_t>(value >> 8); };
  for (std::size_t i = 0; i < palette.size(); ++i) {
    palette[i] = {get_high_byte(red[i]), get_high_byte(green[i]), get_high_byte(blue[i])};
  }
  return palette;
}

/// libtiff's own conversion to 8-bit RGBA.
Raster convert_tiff_to_rgba(const TiffFile& file) {
  const ImageSize size = file.get_size();
  const Index pixel_count = Index{size.width} * size.height;
  const auto pixels = std::make_unique_for_overwrite<std::uint32_t[]>(pixel_count);
  // Requesting the file's own orientation returns the pixels as they are stored.
  const auto orientation = static_cast<int>(file.get_tag<std::uint16_t>(TIFFTAG_ORIENTATION));
  file.require_success(TIFFReadRGBAImageOriented(file.handle(), size.width, size.height,
                                                 pixels.get(), orientation, 1) != 0);
  std::vector<std::uint8_t> rgba(4 * pixel_count);
  for (Index i = 0; i < 4 * pixel_count; ++i) rgba[i] = pixels[i / 4] >> (8 * (i % 4));
  return {size, 4, std::move(rgba), {}, true};
}

}  // namespace

bool has_tiff_extension(const Path& path) { return has_extension(path, {".tif", ".tiff"}); }

bool is_color_tiff(const Path& path) {
  try {
    const MappedFile mapped(path);
    const TiffFile file(mapped.bytes());
    return file.get_tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3 ||
           file.get_tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
  } catch (const Error&) {
    return false;
  }
}

ImageHeader parse_tiff_header(std::string_view bytes) {
  const TiffFile file(bytes);
  TIFF* tiff = file.handle();
  const ImageHeader header{
      ImageFormat::tiff, file.get_size(),
      Orientation::from_code(static_cast<int>(file.get_tag<std::uint16_t>(TIFFTAG_ORIENTATION)))};
  if (const TiffLayout layout = read_tiff_layout(file); layout.has_plain_samples()) {
    select_block_reader(file, layout.bit_count);
  }
  const Index compression = file.get_tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  require(TIFFIsCODECConfigured(compression) != 0, "the TIFF's compression {} is not supported",
          compression);
  const std::uint32_t block_count =
      TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  for (std::uint32_t i = 0; i < block_count; ++i) {
    const std::uint64_t byte_count = TIFFGetStrileByteCount(tiff, i);
    require_not_truncated(
        byte_count <= bytes.size() && TIFFGetStrileOffset(tiff, i) <= bytes.size() - byte_count,
        bytes);
  }
  // A smaller second page is a thumbnail or a pyramid level.
  const bool is_stack = TIFFReadDirectory(tiff) != 0 && file.get_size() == header.stored_size &&
                        (file.get_tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                         (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  require(!is_stack, "the TIFF is a stack of several pages; save one page per file");
  return header;
}

Raster decode_tiff(std::string_view bytes) {
  const TiffFile file(bytes);
  const TiffLayout layout = read_tiff_layout(file);
  if (!layout.has_plain_samples()) return convert_tiff_to_rgba(file);
  Raster raster = select_block_reader(file, layout.bit_count)(file, layout);
  if (layout.photometric == PHOTOMETRIC_PALETTE) {
    require(!std::holds_alternative<std::vector<float>>(raster.samples),
            "the TIFF's palette indices must be unsigned integers of at most 16 bits");
    raster.palette = read_tiff_palette(file, layout.bit_count);
  }
  return raster;
}

}  // namespace falconet
