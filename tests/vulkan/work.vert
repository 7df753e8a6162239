#version 450
// A triangle in one cell of a 16 by 16 grid, or over the whole image if it has rounds to run.
layout(push_constant) uniform Constants { uint rounds, seed; };

void main()
{
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec2 cell = vec2(seed % 16, seed / 16 % 16);
    gl_Position = vec4((rounds > 0 ? 4 * corner : (cell + corner) / 8) - 1, 0, 1);
}
