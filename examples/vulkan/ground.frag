#version 450
layout(binding = 1, rgba8) readonly uniform image2D shadow_map;
layout(location = 0) out vec4 colour;

void main()
{
    float shadow = imageLoad(shadow_map, ivec2(gl_FragCoord.xy) / 2 - 2).r;
    colour = vec4(vec3(0.2, 0.3, 0) * (1 - shadow), 1);
}
