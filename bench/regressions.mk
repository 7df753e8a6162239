.PHONY: bench-diff

$(BENCH)/regressions: bench/regressions.c $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) $< $(USER_LIBS) -o $@

bench: $(if $(ONLY),,bench-diff)

bench-diff: all $(BENCH)/regressions
	python3 bench/regressions.py $(COMMAND) $(BENCH)/regressions
