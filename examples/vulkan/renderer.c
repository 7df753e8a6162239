/*
 * A headless renderer that knows nothing of zonetop.
 *
 *     renderer          runs for ever, at about 60 frames a second
 *     renderer FRAMES   runs flat out, then prints a hash of the last image
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "helper.h"
#include "shaders/ground.frag.h"
#include "shaders/ground.vert.h"
#include "shaders/particles.comp.h"
#include "shaders/post.comp.h"
#include "shaders/sprite.frag.h"
#include "shaders/sprite.vert.h"

enum {
    PARTICLES = 1024,
    SWARMS = 32,
    SIDE = 256,
    SHADOW_SIDE = 128,
    STEPS = 500
};

static struct buffer readback;
static struct pass shadows, scene;
static VkPipeline particles, casters, ground, sprites, tonemap;
static VkDescriptorSet scene_set, post_set;

static void create_world(void)
{
    struct buffer positions = create_buffer("positions", sizeof(float[PARTICLES][4]),
                                            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, ON_DEVICE);
    readback = create_buffer("readback", sizeof(uint32_t[SIDE][SIDE]), 0, ON_HOST);
    shadows =
        create_pass("shadow pass", create_image("shadow map", COLOUR_FORMAT, SHADOW_SIDE, 1), 1);
    scene = create_pass("scene pass", create_image("colour", COLOUR_FORMAT, SIDE, 1), 1);
    scene_set = create_set(positions, shadows.image);
    post_set = create_set(positions, scene.image);
    particles = create_compute("particles", SHADER(particles_comp));
    casters = create_graphics("casters", &shadows, 0, SHADER(sprite_vert), SHADER(sprite_frag));
    ground = create_graphics("ground", &scene, 0, SHADER(ground_vert), SHADER(ground_frag));
    sprites = create_graphics("sprites", &scene, 0, SHADER(sprite_vert), SHADER(sprite_frag));
    tonemap = create_compute("tonemap", SHADER(post_comp));
}

static void record(VkCommandBuffer commands, uint32_t frame)
{
    begin_label(commands, "simulate");
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, particles, scene_set);
    bool hitch = frame % 50 == 49;
    push(commands, gpu.compute, frame, hitch ? 20 * STEPS : STEPS);
    vkCmdDispatch(commands, PARTICLES / 64, 1, 1);
    end_label(commands);
    barrier(commands);

    begin_label(commands, "shadows");
    vkCmdBeginRenderPass(commands, &shadows.begin, VK_SUBPASS_CONTENTS_INLINE);
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, casters, scene_set);
    vkCmdDraw(commands, 3 * PARTICLES, 1, 0, 0);
    vkCmdEndRenderPass(commands);
    end_label(commands);
    barrier(commands);

    begin_label(commands, "scene");
    vkCmdBeginRenderPass(commands, &scene.begin, VK_SUBPASS_CONTENTS_INLINE);
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, ground, scene_set);
    vkCmdDraw(commands, 3, 1, 0, 0);
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, sprites, scene_set);
    for (uint32_t first = 0; first < PARTICLES; first += PARTICLES / SWARMS)
        vkCmdDraw(commands, 3 * PARTICLES / SWARMS, 1, 3 * first, 0);
    vkCmdEndRenderPass(commands);
    end_label(commands);
    barrier(commands);

    begin_label(commands, "post");
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, tonemap, post_set);
    vkCmdDispatch(commands, SIDE / 8 - 2, SIDE / 8 - 2, 1);
    end_label(commands);
    download(commands, scene.image, readback);
}

static void await_refresh(void)
{
    static int timer = -1;
    if (timer < 0) {
        struct timespec period = {0, 1000000000 / 60};
        timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
        timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    }
    uint64_t refreshes;
    if (read(timer, &refreshes, sizeof refreshes) < 0)
        perror("timer");
}

int main(int argc, char **argv)
{
    bool endless = argc < 2;
    long count = endless ? 0 : strtol(argv[1], NULL, 10);
    open_instance(VK_API_VERSION_1_1, true);
    open_device((VkDeviceCreateInfo){0});
    create_world();
    struct frame frames[] = {create_frame("even frame", gpu.pool),
                             create_frame("odd frame", gpu.pool)};
    for (long i = 0; endless || i < count; i++) {
        record(begin_frame(frames[i % 2]), (uint32_t)i);
        submit_frame(frames[i % 2]);
        if (endless)
            await_refresh();
    }
    CHECK(vkQueueWaitIdle(gpu.queue));
    printf("%016" PRIx64 "\n", hash_buffer(0, readback));
    close_gpu();
    return 0;
}
