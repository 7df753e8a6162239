#version 450
// Faint, so that a triangle drawn twice looks different from one drawn once.
layout(push_constant) uniform Constants { uint rounds, seed; };
layout(location = 0) out vec4 colour;

void main()
{
    uint value = uint(gl_FragCoord.x) + 64 * uint(gl_FragCoord.y) + seed;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 15) * 2654435761u;
    colour = unpackUnorm4x8(value & 0x0f0f0fu | 0x010101u);
}
