# The Vulkan example, and the programs that the layer is tested and measured on.

VULKAN_CASES := $(BUILD)/tests/gpu/vulkan_cases
VULKAN_TESTS := $(VULKAN_CASES) $(addprefix $(BUILD)/tests/vulkan/,zones steps.so test_layer.so test_layer.json) $(BUILD)/tests/test_vulkan
VULKAN_BENCH := $(BUILD)/tests/gpu/vulkan_frames

shaders_in = $(patsubst $(1)/%,$(BUILD)/shaders/%.h,$(wildcard $(addprefix $(1)/*.,comp frag rgen vert)))
VULKAN_SHADERS := $(call shaders_in,examples/vulkan) $(call shaders_in,tests/vulkan)

VULKAN_HELPER := $(addprefix examples/vulkan/,commands.c device.c pipelines.c resources.c helper.h)
VULKAN_WORKLOAD := $(VULKAN_HELPER) $(addprefix tests/vulkan/,workload.c workload.h) \
	tests/programs/scenario.h $(call shaders_in,tests/vulkan)
VULKAN_COMPILE = mkdir -p $(@D) && $(CC) -std=gnu11 -D_GNU_SOURCE -DZONETOP_DISABLE -I. -I$(BUILD) \
	$(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) -o $@
SHADER_COMPILE = mkdir -p $(@D) && $(GLSLANG) -V --quiet --vn $(subst .,_,$*) $< -o $@ \
	$(if $(filter %.rgen,$<),--target-env vulkan1.2)

$(BUILD)/shaders/%.h: examples/vulkan/%
	$(SHADER_COMPILE)

$(BUILD)/shaders/%.h: tests/vulkan/%
	$(SHADER_COMPILE)

$(BUILD)/examples/renderer: examples/vulkan/renderer.c $(VULKAN_HELPER) $(call shaders_in,examples/vulkan)
	$(VULKAN_COMPILE) -lvulkan

# The tally's macros must reach the shared code too.
$(VULKAN_CASES): $(wildcard tests/vulkan/cases*.[ch] tests/vulkan/tally.[ch]) \
		tests/vulkan/poison.h $(VULKAN_WORKLOAD)
	$(VULKAN_COMPILE) -include tests/vulkan/tally.h -lvulkan

$(BUILD)/tests/vulkan/zones: tests/vulkan/zones.c $(VULKAN_WORKLOAD) $(SHARED)
	$(VULKAN_COMPILE) -UZONETOP_DISABLE -lvulkan -L$(BUILD)/lib -lzonetop -Wl,-rpath,'$$ORIGIN/../../lib'

$(BUILD)/tests/vulkan/steps.so: tests/vulkan/steps.c $(VULKAN_WORKLOAD)
	$(VULKAN_COMPILE) -fPIC -shared -Wl,-Bsymbolic -lvulkan

$(BUILD)/tests/test_vulkan: tests/unit/test_vulkan.c $(call objects,gpu/vulkan/clocks.c gpu/vulkan/formats.c)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(VIEWER_FLAGS) $(CFLAGS) $(LDFLAGS) $^ $(VIEWER_LIBS) -o $@

$(BUILD)/tests/vulkan/test_layer.so: $(wildcard tests/vulkan/layer*.[ch]) tests/vulkan/poison.h
	$(VULKAN_COMPILE) -fPIC -shared -fvisibility=hidden -Wl,-z,defs

$(BUILD)/tests/vulkan/test_layer.json: tests/vulkan/test_layer.json
	install -D -m 644 $< $@

$(VULKAN_BENCH): bench/vulkan_frames.c $(VULKAN_WORKLOAD)
	$(VULKAN_COMPILE) -lvulkan
