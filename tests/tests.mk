# check, check-gpu and lint.

# Debian's own Python is the one that has Debian's pytest.
PYTHON ?= /usr/bin/python3

NVCC := $(wildcard $(CUDA_HOME)/bin/nvcc)
GPU_PROGRAMS := $(if $(NVCC),$(addprefix $(BUILD)/tests/gpu/,workloads workloads-shared bare_cupti.so \
	$(basename $(notdir $(wildcard examples/*.cu))))) $(if $(GLSLANG),$(VULKAN_CASES) $(VULKAN_BENCH))
CUDA_TEST_SOURCES := tests/unit/test_cuda.c tests/programs/nvtx.c tests/gpu/bare_cupti.c
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(filter-out $(CUDA_TEST_SOURCES) %/test_vulkan.c,$(wildcard tests/unit/*.c)))
CUDA_TESTS := $(if $(CUPTI_HEADER),$(addprefix $(BUILD)/tests/,test_cuda nvtx nvtx-static))
STAND_INS := $(addprefix $(BUILD)/tests/stand-ins/,libnvidia-ml.so.1 libcuda.so.1 libcupti.so.14)
LINKED_PROGRAMS := $(addprefix $(BUILD)/tests/,allocator events launcher lives locks memory stacks)
PLAIN_PROGRAMS := $(addprefix $(BUILD)/tests/,locks-plain memory-plain stacks-plain without_perf-plain)
TEST_PROGRAMS := $(LINKED_PROGRAMS) $(PLAIN_PROGRAMS) $(addprefix $(BUILD)/tests/,lives-static late.so plugin.so)
TEST_COMPILE = $(CC) -D_GNU_SOURCE $(USER_FLAGS) $(CFLAGS) -fno-optimize-sibling-calls $(LDFLAGS) $<

$(LINKED_PROGRAMS): $(BUILD)/tests/%: tests/programs/%.c $(wildcard tests/programs/*.h) $(SHARED)
	@mkdir -p $(@D)
	$(TEST_COMPILE) $(USER_LIBS) -ldl -o $@

$(PLAIN_PROGRAMS): $(BUILD)/tests/%-plain: tests/programs/%.c $(wildcard tests/programs/*.h)
	@mkdir -p $(@D)
	$(TEST_COMPILE) -O2 -g -fomit-frame-pointer -DZONETOP_DISABLE -ldl -o $@

$(BUILD)/tests/lives-static: tests/programs/lives.c tests/programs/scenario.h $(STATIC)
	@mkdir -p $(@D)
	$(TEST_COMPILE) $(STATIC) -ldl -o $@

$(addprefix $(BUILD)/tests/,late.so plugin.so): $(BUILD)/tests/%.so: tests/programs/%.c $(SHARED)
	@mkdir -p $(@D)
	$(TEST_COMPILE) -fPIC -shared $(USER_LIBS) -o $@

$(BUILD)/tests/nvtx: tests/programs/nvtx.c tests/programs/scenario.h $(SHARED)
	@mkdir -p $(@D)
	$(TEST_COMPILE) $(CUDA_FLAGS) -DZONETOP_DISABLE -ldl -o $@

$(BUILD)/tests/nvtx-static: tests/programs/nvtx.c tests/programs/scenario.h $(STATIC)
	@mkdir -p $(@D)
	$(TEST_COMPILE) $(CUDA_FLAGS) $(STATIC) -ldl -o $@

$(BUILD)/tests/stand-ins/libnvidia-ml.so.1: tests/programs/stand_in_nvml.c
$(BUILD)/tests/stand-ins/libcuda.so.1 $(BUILD)/tests/stand-ins/libcupti.so.14: tests/programs/stand_in_cuda.c
$(STAND_INS):
	@mkdir -p $(@D)
	$(TEST_COMPILE) -I. -fPIC -shared -Wl,-soname,$(@F) -o $@

$(BUILD)/tests/test_cuda: tests/unit/test_cuda.c $(call objects,$(addprefix gpu/cuda/,decode.c infer.c policy.c redirect.c))
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(VIEWER_FLAGS) $(CUDA_FLAGS) $(CFLAGS) $(LDFLAGS) $^ $(VIEWER_LIBS) -o $@

$(BUILD)/obj/tests/%.o: PART_FLAGS = $(VIEWER_FLAGS)
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(TRACE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(VIEWER_LIBS) -o $@

NVCC_COMPILE = mkdir -p $(@D) && $(NVCC) -O2 -lineinfo -Ilibclient/include $< -o $@

$(BUILD)/tests/gpu/workloads: tests/gpu/workloads.cu $(STATIC)
	$(NVCC_COMPILE) $(STATIC)

# The tarball has its libraries two folders further up.
$(BUILD)/tests/gpu/workloads-shared: tests/gpu/workloads.cu $(SHARED)
	$(NVCC_COMPILE) --default-stream per-thread -L$(BUILD)/lib -lzonetop \
		-Xlinker -rpath,'$$ORIGIN/../../lib:$$ORIGIN/../../../../lib'

$(BUILD)/tests/gpu/bound_%: examples/bound_%.cu
	$(NVCC_COMPILE)

$(BUILD)/tests/gpu/bare_cupti.so: tests/gpu/bare_cupti.c $(call objects,gpu/cuda/api.c gpu/module.c)
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(CUDA_FLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared $^ -ldl -o $@

check: all $(UNIT_TESTS) $(TEST_PROGRAMS) $(CUDA_TESTS) $(STAND_INS) $(if $(GLSLANG),$(VULKAN_TESTS))
	ZONETOP_ROOT=$(abspath $(BUILD)) $(PYTHON) -m pytest $(PYTEST_FLAGS)

check-gpu: all $(GPU_PROGRAMS)
	ZONETOP_ROOT=$(abspath $(BUILD)) python3 -m unittest discover -v -s tests/gpu $(UNITTEST_FLAGS)

sources = $(shell find bench compat examples gpu libclient python tests trace transport tui -name $(1))
TIDY_SOURCES = $(filter-out tests/gpu/nvml_layout.c $(if $(CUPTI_HEADER),,gpu/cuda/% bench/nvtx.c $(CUDA_TEST_SOURCES)), \
	$(call sources,'*.c'))

lint:
	@packaging/install-packages build lint
	clang-format --dry-run --Werror $(call sources,'*.[ch]') $(call sources,'*.cu')
	$(MAKE) -s $(JOBS) all BUILD=$(BUILD)/lint WERROR=-Werror
	$(MAKE) -s -k $(JOBS) BUILD=$(BUILD)/lint $(addprefix tidy/,$(TIDY_SOURCES))
	shellcheck .ci/run packaging/install-packages packaging/bundle-libraries
	$(PYTHON) -m flake8 $(call sources,'*.py')
	$(PYTHON) -m mypy
	mandoc -Tlint -Wwarning $(wildcard man/*)

.SECONDARY: $(VULKAN_SHADERS)
tidy/%: $(VULKAN_SHADERS) $(BUILD)/format_names.h FORCE
	clang-tidy --quiet $* -- $(OWN_FLAGS) -I$(BUILD) -fno-caret-diagnostics $(VIEWER_FLAGS) $(if $(CUPTI_HEADER),$(CUDA_FLAGS))
