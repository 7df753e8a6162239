/* Render passes and pipelines. Shader modules are destroyed as soon as they have been used. */
#include "helper.h"

#define MOST_SUBPASSES 3

/* Orders a subpass after the one before it. Beyond either end lies all other work. */
static VkSubpassDependency dependency_of(uint32_t subpass, uint32_t subpasses)
{
    bool first = subpass == 0, beyond = subpass == subpasses;
    VkPipelineStageFlags inside = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    return (VkSubpassDependency){
        .srcSubpass = first ? VK_SUBPASS_EXTERNAL : subpass - 1,
        .dstSubpass = beyond ? VK_SUBPASS_EXTERNAL : subpass,
        .srcStageMask = first ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : inside,
        .dstStageMask = beyond ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : inside,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
}

static VkRenderPass create_render_pass(uint32_t subpasses, uint32_t view_mask)
{
    VkAttachmentDescription attachment = {.format = COLOUR_FORMAT,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                          .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                          .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription descriptions[MOST_SUBPASSES];
    VkSubpassDependency dependencies[MOST_SUBPASSES + 1] = {dependency_of(0, subpasses)};
    uint32_t masks[MOST_SUBPASSES];
    for (uint32_t i = 0; i < subpasses; i++) {
        descriptions[i] =
            (VkSubpassDescription){.colorAttachmentCount = 1, .pColorAttachments = &colour};
        dependencies[i + 1] = dependency_of(i + 1, subpasses);
        masks[i] = view_mask;
    }
    VkRenderPassMultiviewCreateInfo views = {TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO),
                                             .subpassCount = subpasses, .pViewMasks = masks};
    VkRenderPassCreateInfo info = {TYPE(RENDER_PASS_CREATE_INFO),
                                   .pNext = view_mask ? &views : NULL,
                                   .attachmentCount = 1,
                                   .pAttachments = &attachment,
                                   .subpassCount = subpasses,
                                   .pSubpasses = descriptions,
                                   .dependencyCount = subpasses + 1,
                                   .pDependencies = dependencies};
    VkRenderPass handle;
    CHECK(vkCreateRenderPass(gpu.device, &info, NULL, &handle));
    return handle;
}

struct pass create_pass(const char *name, struct image image, uint32_t subpasses)
{
    static const VkClearValue sky = {.color.float32 = {0.2F, 0.4F, 0.6F, 1}};
    struct pass pass = {.image = image,
                        .view_mask = image.layers > 1 ? (1U << image.layers) - 1 : 0};
    pass.begin = (VkRenderPassBeginInfo){TYPE(RENDER_PASS_BEGIN_INFO),
                                         .renderArea.extent = {image.side, image.side},
                                         .clearValueCount = 1, .pClearValues = &sky};
    if (!subpasses)
        return pass;
    pass.begin.renderPass = create_render_pass(subpasses, pass.view_mask);
    KEEP(RENDER_PASS, pass.begin.renderPass, name);
    VkFramebufferCreateInfo info = {TYPE(FRAMEBUFFER_CREATE_INFO),
                                    .renderPass = pass.begin.renderPass,
                                    .attachmentCount = 1,
                                    .pAttachments = &image.view,
                                    .width = image.side,
                                    .height = image.side,
                                    .layers = 1};
    CHECK(vkCreateFramebuffer(gpu.device, &info, NULL, &pass.begin.framebuffer));
    KEEP(FRAMEBUFFER, pass.begin.framebuffer, NULL);
    return pass;
}

VkPipelineShaderStageCreateInfo create_stage(VkShaderStageFlagBits stage, struct shader shader)
{
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = shader.size,
                                       .pCode = shader.code};
    VkPipelineShaderStageCreateInfo info = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage,
                                            .pName = "main"};
    CHECK(vkCreateShaderModule(gpu.device, &module, NULL, &info.module));
    return info;
}

VkPipeline create_compute(const char *name, struct shader shader)
{
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                        .layout = gpu.compute.handle,
                                        .stage = create_stage(VK_SHADER_STAGE_COMPUTE_BIT, shader)};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu.device, info.stage.module, NULL);
    KEEP(PIPELINE, pipeline, name);
    return pipeline;
}

VkPipeline create_graphics(const char *name, const struct pass *pass, uint32_t subpass,
                           struct shader vertex, struct shader fragment)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(VK_SHADER_STAGE_VERTEX_BIT, vertex),
        create_stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
    VkPipelineVertexInputStateCreateInfo input = {TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkViewport whole = {0, 0, (float)pass->image.side, (float)pass->image.side, 0, 1};
    VkPipelineViewportStateCreateInfo viewport = {
        TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .pViewports = &whole,
        .scissorCount = 1, .pScissors = &pass->begin.renderArea};
    VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                     .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendAttachmentState add = {.blendEnable = VK_TRUE,
                                               .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                               .dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                               .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                                               .colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend = {TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                                 .attachmentCount = 1, .pAttachments = &add};
    VkPipelineRenderingCreateInfo dynamic = {TYPE(PIPELINE_RENDERING_CREATE_INFO),
                                             .viewMask = pass->view_mask, .colorAttachmentCount = 1,
                                             .pColorAttachmentFormats = &(VkFormat){COLOUR_FORMAT}};
    VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                         .pNext = pass->begin.renderPass ? NULL : &dynamic,
                                         .stageCount = COUNT(stages),
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &samples,
                                         .pColorBlendState = &blend,
                                         .layout = gpu.graphics.handle,
                                         .renderPass = pass->begin.renderPass,
                                         .subpass = subpass};
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    for (uint32_t i = 0; i < COUNT(stages); i++)
        vkDestroyShaderModule(gpu.device, stages[i].module, NULL);
    KEEP(PIPELINE, pipeline, name);
    return pipeline;
}
