# check, check-gpu and lint.

NVCC := $(wildcard $(CUDA_HOME)/bin/nvcc)
GPU_WORKLOADS := $(if $(NVCC),$(BUILD)/tests/gpu/workloads)

$(BUILD)/tests/gpu/workloads: tests/gpu/workloads.cu $(STATIC)
	@mkdir -p $(@D)
	$(NVCC) -O2 -Ilibclient/include $^ -o $@

check-gpu: all $(GPU_WORKLOADS)
	ZONETOP_ROOT=$(abspath $(BUILD)) python3 tests/gpu/test_gpu.py -v
