__constant sampler_t linear =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void rotate_image(float cosine, float sine, __read_only image2d_t in,
                           __write_only image2d_t out) {
  int2 place = (int2)(get_global_id(0), get_global_id(1));
  float2 centre = 0.5f * convert_float2(get_image_dim(in));
  float2 d = convert_float2(place) + 0.5f - centre;
  float2 source = centre + (float2)(cosine * d.x - sine * d.y, sine * d.x + cosine * d.y);
  write_imagef(out, place, read_imagef(in, linear, source));
}
