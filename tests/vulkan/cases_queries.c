/* Programs with queries of their own. */
#include "cases.h"

#define WAIT_FOR_WORDS (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT)

enum {
    QUERIES = 6
};

static VkQueryPool create_queries(VkQueryType type, VkQueryPipelineStatisticFlags statistics)
{
    require(type != VK_QUERY_TYPE_TIMESTAMP || gpu.family_properties.timestampValidBits,
            "timestamps");
    VkQueryPoolCreateInfo info = {TYPE(QUERY_POOL_CREATE_INFO), .queryType = type,
                                  .queryCount = QUERIES, .pipelineStatistics = statistics};
    VkQueryPool pool;
    CHECK(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    KEEP(QUERY_POOL, pool, NULL);
    return pool;
}

static void read_queries(VkQueryPool pool, uint32_t first, uint32_t count, size_t words,
                         uint64_t *into)
{
    size_t stride = words * sizeof *into;
    CHECK(vkGetQueryPoolResults(gpu.device, pool, first, count, count * stride, into, stride,
                                WAIT_FOR_WORDS));
}

static void stamp(VkCommandBuffer commands, VkQueryPool pool, uint32_t query)
{
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

/* From the given timestamp to the next. */
static void report_span(const char *name, VkQueryPool pool, uint32_t first)
{
    uint64_t ticks[2], mask = UINT64_MAX >> (64 - gpu.family_properties.timestampValidBits);
    read_queries(pool, first, 2, 1, ticks);
    report_time(name,
                (double)((ticks[1] - ticks[0]) & mask) * gpu.properties.limits.timestampPeriod);
}

/* Each round needs the one before, so more cores do not help. Lavapipe ends loops at 65535. */
static uint32_t long_rounds(void)
{
    return gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 20000 : 600000;
}

void case_timed(long submissions)
{
    start();
    struct pass pass = create_pass("fill", workload.target, 1);
    VkPipeline heavy = compute_pipeline("heavy"), cover = graphics_pipeline("cover", &pass, 0);
    VkQueryPool pool = create_queries(VK_QUERY_TYPE_TIMESTAMP, 0);
    struct frame frame = create_frame("timed", gpu.pool);
    for (long i = 0; i < submissions; i++) {
        VkCommandBuffer commands = begin_frame(frame);
        vkCmdResetQueryPool(commands, pool, 0, QUERIES);
        stamp(commands, pool, 0);
        begin_label(commands, "both");
        bind_compute(commands, heavy, long_rounds());
        stamp(commands, pool, 2);
        vkCmdDispatch(commands, 128, 1, 1);
        stamp(commands, pool, 3);
        barrier(commands);
        stamp(commands, pool, 4);
        fill_pass(commands, &pass, cover, long_rounds());
        stamp(commands, pool, 5);
        end_label(commands);
        stamp(commands, pool, 1);
        download(commands, pass.image, workload.readback);
        submit_frame(frame);
        await_frame(frame);
        report_span("both", pool, 0);
        report_span("heavy", pool, 2);
        report_span("fill", pool, 4);
    }
}

void case_resubmit(long submissions)
{
    start();
    VkQueryPool pool = create_queries(VK_QUERY_TYPE_TIMESTAMP, 0);
    struct buffer size = create_buffer("size", sizeof(VkDispatchIndirectCommand),
                                       VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT, ON_HOST);
    VkCommandBuffer commands = record("resubmitted", REUSABLE);
    vkCmdResetQueryPool(commands, pool, 0, 2);
    bind_compute(commands, compute_pipeline("varying"), 10000);
    stamp(commands, pool, 0);
    vkCmdDispatchIndirect(commands, size.handle, 0);
    stamp(commands, pool, 1);
    barrier(commands);
    seal(commands);

    /* Only more groups than fit at once take longer. */
    uint32_t groups = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 16 : 12000;
    for (long i = 0; i < submissions; i++) {
        *(VkDispatchIndirectCommand *)size.mapped =
            (VkDispatchIndirectCommand){groups, 1 + i % 5, 1};
        run(commands, 1);
        report_span("varying", pool, 0);
    }
}

void case_queries(long submissions)
{
    VkPhysicalDeviceFeatures has,
        wanted = {.pipelineStatisticsQuery = VK_TRUE, .occlusionQueryPrecise = VK_TRUE};
    open_instance(VK_API_VERSION_1_1, true);
    vkGetPhysicalDeviceFeatures(gpu.physical, &has);
    require(has.pipelineStatisticsQuery && has.occlusionQueryPrecise, "statistics and occlusion");
    start_with((VkDeviceCreateInfo){.pEnabledFeatures = &wanted});
    VkQueryPool occlusion = create_queries(VK_QUERY_TYPE_OCCLUSION, 0);
    VkQueryPool statistics =
        create_queries(VK_QUERY_TYPE_PIPELINE_STATISTICS,
                       VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                           VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    struct pass around = create_pass("around", workload.target, 1);
    struct pass inside = create_pass("inside", workload.target, 1);
    VkPipeline solid = graphics_pipeline("solid", &around, 0);

    VkCommandBuffer commands = record("queries", REUSABLE);
    vkCmdResetQueryPool(commands, occlusion, 0, QUERIES);
    vkCmdResetQueryPool(commands, statistics, 0, QUERIES);
    vkCmdBeginQuery(commands, statistics, 0, 0);
    vkCmdBeginQuery(commands, occlusion, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    draw_pass(commands, &around, solid, 3);
    vkCmdEndQuery(commands, occlusion, 0);
    vkCmdEndQuery(commands, statistics, 0);

    begin_pass(commands, &inside);
    vkCmdBeginQuery(commands, statistics, 1, 0);
    vkCmdBeginQuery(commands, occlusion, 1, VK_QUERY_CONTROL_PRECISE_BIT);
    draw(commands, solid, 2);
    vkCmdEndQuery(commands, occlusion, 1);
    vkCmdEndQuery(commands, statistics, 1);
    end_pass(commands, &inside);

    vkCmdBeginQuery(commands, statistics, 2, 0);
    dispatch(commands, compute_pipeline("counted"));
    vkCmdEndQuery(commands, statistics, 2);
    run(seal(commands), submissions);
    collect();

    /* The answers join the hash. */
    uint64_t *answers = workload.readback.mapped;
    read_queries(occlusion, 0, 2, 1, answers);
    read_queries(statistics, 0, 3, 2, answers + 2);
}
