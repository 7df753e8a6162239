#version 450
layout(binding = 0) readonly buffer Positions { vec4 positions[]; };
layout(location = 0) out vec3 tint;

const vec2 corners[] = {{0, -1}, {1, 1}, {-1, 1}};

void main()
{
    vec4 position = positions[gl_VertexIndex / 3];
    gl_Position = vec4(position.xy + 0.02 * corners[gl_VertexIndex % 3], 0, 1);
    tint = vec3(0.5, position.z / 2048, 0.1);
}
