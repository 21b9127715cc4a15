# The suite's core for aarch64, under qemu-user. AARCH64_TESTS replaces the list.

AARCH64_ROOT := $(abspath .cache/aarch64)
AARCH64_CC := aarch64-linux-gnu-gcc
AARCH64_TESTS ?= tests/modes/test_block.py tests/modes/test_record.py tests/modes/test_graphs.py \
	tests/fence/test_overruns.py tests/frameworks/test_fenced_tensors.py tests/stack/test_native.py

.cache/aarch64.installed: scripts/fetch-aarch64.sh
	scripts/fetch-aarch64.sh $(AARCH64_ROOT)
	@touch $@

.PHONY: test-aarch64
test-aarch64: fakes $(VENV)/test.installed .cache/aarch64.installed
	SYSTEM_ROOT=$(AARCH64_ROOT) $(MAKE) -s BUILD=build/aarch64 CC=$(AARCH64_CC) \
		CPPFLAGS=-DADDRESS_SPACE_GIB=40 build/aarch64/libcudaguard.so fakes
	AARCH64_ROOT=$(AARCH64_ROOT) CC=$(AARCH64_CC) CXX=$(AARCH64_CC:gcc=g++) \
		$(VENV)/bin/python -m pytest -n auto $(AARCH64_TESTS)
