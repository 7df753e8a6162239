# The tarball runs from wherever it is unpacked: see bin/zonetop --help.

check-gpu:
	ZONETOP_ROOT=$(CURDIR) python3 share/zonetop/tests/gpu/test_gpu.py -v

.PHONY: check-gpu
