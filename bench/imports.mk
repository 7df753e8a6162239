.PHONY: bench-import

bench: $(if $(ONLY),,bench-import)

bench-import: $(COMMAND)
	python3 bench/imports.py $(COMMAND)
