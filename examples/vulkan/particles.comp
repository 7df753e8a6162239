#version 450
// Each position is (x, y, the particle's number, the frame's number).
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Positions { vec4 positions[]; };
layout(push_constant) uniform Constants { uint frame, steps; };

void main()
{
    uint particle = gl_GlobalInvocationID.x;
    float radius = 0.8 * sqrt((particle + 1) / 1024.0);
    float angle = 2.4 * particle + 0.01 * frame / radius;
    for (uint i = 0; i < steps; i++)
        angle += 0.2 * sin(3 * angle) / steps;
    positions[particle] = vec4(radius * cos(angle), radius * sin(angle), particle, frame);
}
