# The tarball runs from wherever it is unpacked: see bin/zonetop --help.

check-gpu:
	ZONETOP_ROOT=$(CURDIR) python3 -m unittest discover -v -s share/zonetop/tests/gpu $(UNITTEST_FLAGS)

.PHONY: check-gpu
