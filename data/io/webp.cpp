#include "falconet/data/io/webp.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <cerrno>
#include <memory>

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

WebPData get_webp_data(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

WebPBitstreamFeatures read_webp_features(std::string_view bytes) {
  WebPBitstreamFeatures features{};
  const VP8StatusCode status = WebPGetFeatures(get_webp_data(bytes).bytes, bytes.size(), &features);
  require_not_truncated(status != VP8_STATUS_NOT_ENOUGH_DATA, bytes);
  require(status == VP8_STATUS_OK, "the WebP header is corrupt");
  require(features.has_animation == 0, "the WebP file is an animation; save one frame per file");
  return features;
}

}  // namespace

ImageHeader parse_webp_header(std::string_view bytes) {
  const WebPBitstreamFeatures features = read_webp_features(bytes);
  ImageHeader header{ImageFormat::webp, validate_image_size(features.width, features.height)};
  const WebPData data = get_webp_data(bytes);
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  errno = 0;
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(
      WebPDemuxPartial(&data, &state), &WebPDemuxDelete);
  if (!demuxer) throw_if_out_of_memory();
  require(demuxer != nullptr, "the WebP container is corrupt");
  require_not_truncated(state == WEBP_DEMUX_DONE, bytes);
  if (WebPChunkIterator exif; WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &exif) != 0) {
    header.orientation =
        Orientation::from_exif({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
    WebPDemuxReleaseChunkIterator(&exif);
  }
  return header;
}

Raster decode_webp(std::string_view bytes) {
  const WebPBitstreamFeatures features = read_webp_features(bytes);
  Raster raster{validate_image_size(features.width, features.height),
                features.has_alpha != 0 ? 4 : 3};
  auto& samples = raster.samples.emplace<std::vector<std::uint8_t>>(raster.pixel_count() *
                                                                    raster.channel_count);
  const auto decode_into = raster.has_alpha() ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  errno = 0;
  if (decode_into(get_webp_data(bytes).bytes, bytes.size(), samples.data(), samples.size(),
                  raster.channel_count * raster.size.width) == nullptr) {
    throw_if_out_of_memory();
    fail("the WebP data is corrupt and cannot be decoded");
  }
  return raster;
}

}  // namespace falconet
