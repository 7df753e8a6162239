.PHONY: bench-sampling

$(BENCH)/sampled: bench/sampled.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -fno-optimize-sibling-calls $< -o $@

bench: $(if $(ONLY),,bench-sampling)

bench-sampling: all $(BENCH)/sampled
	python3 bench/sampling.py $(COMMAND) $(BENCH)/sampled $(ONLY)
