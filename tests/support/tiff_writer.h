// Writes TIFF files of any layout through libtiff.
#pragma once

#include <doctest/doctest.h>
#include <tiffio.h>

#include <vector>

#include "falconet/core/base/files.h"
#include "falconet/core/structures/geometry.h"

namespace falconet::testing {

struct TiffOptions {
  int sample_count = 1;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int compression = COMPRESSION_LZW;
  bool is_planar = false;
  std::vector<std::uint16_t> extra_samples;
  int orientation = ORIENTATION_TOPLEFT;
  int page_count = 1;
};

/// `samples` are in the order of the file: by plane, row, column and sample. Each row is a strip.
template <class Sample>
Path write_tiff(const Path& path, ImageSize size, std::vector<Sample> samples,
                const TiffOptions& options = {}) {
  std::filesystem::create_directories(path.parent_path());
  TIFF* tiff = TIFFOpen(path.c_str(), "w");
  REQUIRE(tiff != nullptr);
  for (int page = 0; page < options.page_count; ++page) {
    for (const auto& [tag, value] : std::initializer_list<std::pair<int, int>>{
             {TIFFTAG_IMAGEWIDTH, size.width},
             {TIFFTAG_IMAGELENGTH, size.height},
             {TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(Sample))},
             {TIFFTAG_SAMPLEFORMAT,
              std::is_integral_v<Sample> ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP},
             {TIFFTAG_SAMPLESPERPIXEL, options.sample_count},
             {TIFFTAG_PHOTOMETRIC, options.photometric},
             {TIFFTAG_COMPRESSION, options.compression},
             {TIFFTAG_PLANARCONFIG,
              options.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
             {TIFFTAG_ORIENTATION, options.orientation},
             {TIFFTAG_ROWSPERSTRIP, 1}}) {
      TIFFSetField(tiff, tag, value);
    }
    if (const auto& extra = options.extra_samples; !extra.empty()) {
      TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extra.size()), extra.data());
    }
    const std::size_t row_size = size.width * (options.is_planar ? 1 : options.sample_count);
    for (std::size_t row = 0; row < samples.size() / row_size; ++row) {
      REQUIRE(TIFFWriteEncodedStrip(tiff, row, &samples[row * row_size],
                                    row_size * sizeof(Sample)) > 0);
    }
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return path;
}

}  // namespace falconet::testing
