#version 450
// Nothing is drawn in the outer 8 pixels, and they are skipped here, so they keep the clear colour.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1, rgba8) uniform image2D colour;

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) + 8;
    imageStore(colour, pixel, smoothstep(0, 1, imageLoad(colour, pixel)));
}
