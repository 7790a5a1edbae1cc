__constant sampler_t nearest =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void sharpen_image(__read_only image2d_t in, __write_only image2d_t out) {
  int2 place = (int2)(get_global_id(0), get_global_id(1));
  if (place.x >= get_image_width(out) || place.y >= get_image_height(out)) return;
  float4 around = 0.0f;
  for (int j = -1; j <= 1; j++) {
    for (int i = -1; i <= 1; i++) around += read_imagef(in, nearest, place + (int2)(i, j));
  }
  write_imagef(out, place, 2.0f * read_imagef(in, nearest, place) - around / 9.0f);
}
