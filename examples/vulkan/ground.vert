#version 450

const vec2 corners[] = {{0, -0.2}, {0.9, 0.9}, {-0.9, 0.9}};

void main()
{
    gl_Position = vec4(corners[gl_VertexIndex], 0, 1);
}
