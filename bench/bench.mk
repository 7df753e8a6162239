# The benchmarks. With TRACY_PREFIX, an installed Tracy is measured too: see docs/performance.md.

BENCH := $(BUILD)/bench
BENCH_FLAGS := -O2 -g $(USER_FLAGS)
BENCH_PROGRAMS := $(addprefix $(BENCH)/,bare c c++ c-library c++-library events events-compat $(if $(CUPTI_HEADER),nvtx))

$(BENCH)/bare: bench/zones.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -DZONETOP_DISABLE $< -lm -o $@

$(BENCH)/nvtx: bench/nvtx.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) $(CUDA_FLAGS) $< -ldl -o $@

$(BENCH)/c $(BENCH)/libc-zones.so: BENCH_COMPILER = $(CC)
$(BENCH)/c++ $(BENCH)/libc++-zones.so: BENCH_COMPILER = $(CXX) -x c++

$(BENCH)/c $(BENCH)/c++: bench/zones.c $(SHARED)
	@mkdir -p $(@D)
	$(BENCH_COMPILER) $(BENCH_FLAGS) $< $(USER_LIBS) -lm -o $@

$(BENCH)/libc-zones.so $(BENCH)/libc++-zones.so: bench/zones.c $(SHARED)
	@mkdir -p $(@D)
	$(BENCH_COMPILER) $(BENCH_FLAGS) -fPIC -shared $< $(USER_LIBS) -lm -o $@

# main() too is in the library.
$(BENCH)/%-library: $(BENCH)/lib%-zones.so
	$(CC) -L$(BENCH) -l$*-zones -Wl,-rpath,'$$ORIGIN',-rpath-link,$(BUILD)/lib -o $@

$(BENCH)/events: BENCH_COMPILER = $(CC) -D_GNU_SOURCE
$(BENCH)/events-compat: BENCH_COMPILER = $(CXX) -x c++ -DTRACY_ENABLE -Icompat/include

$(BENCH)/events $(BENCH)/events-compat: bench/events.c $(SHARED) $(wildcard compat/include/*/*)
	@mkdir -p $(@D)
	$(BENCH_COMPILER) $(BENCH_FLAGS) $< $(USER_LIBS) -o $@

ifdef TRACY_PREFIX
BENCH_PROGRAMS += $(BENCH)/tracy $(BENCH)/tracy-on-demand $(BENCH)/events-tracy
TRACY_BUILD = $(CXX) -x c++ $(BENCH_FLAGS) -DZONETOP_DISABLE -DTRACY_ENABLE -DTRACY_NO_VERIFY \
	-isystem $(TRACY_PREFIX)/include/tracy $< -L$(TRACY_PREFIX)/lib -o $@

$(BENCH)/tracy: bench/zones.c
$(BENCH)/events-tracy: bench/events.c
$(BENCH)/tracy $(BENCH)/events-tracy:
	@mkdir -p $(@D)
	$(TRACY_BUILD) -lTracyClient -ldl

$(BENCH)/tracy-on-demand: bench/zones.c
	@mkdir -p $(@D)
	$(TRACY_BUILD) -DTRACY_ON_DEMAND -lTracyClientOnDemand -ldl
endif

$(BENCH_PROGRAMS) $(BENCH)/libc-zones.so $(BENCH)/libc++-zones.so: bench/timing.h

.PHONY: bench bench-gpu bench-vulkan

bench: all $(BENCH_PROGRAMS)
	python3 bench/cpu.py $(BUILD) '$(TRACY_PREFIX)' $(ONLY)

bench-gpu: all $(GPU_PROGRAMS)
	python3 bench/gpu.py $(COMMAND) $(BUILD)/tests/gpu $(ONLY)

bench-vulkan: all $(VULKAN_BENCH)
	python3 bench/vulkan.py $(COMMAND) $(BUILD)/tests/gpu $(ONLY)

include bench/regressions.mk
