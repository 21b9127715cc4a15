# make             build/libcudaguard.so and build/cudaguard; needs neither Python nor CUDA
# make install     into PREFIX (/usr/local), below DESTDIR; `make uninstall` undoes it
# make dist        build/dist/*.tar.gz, for glibc 2.28 and later if micromamba is installed
# make wheel       build/dist/*.whl, likewise
# make demo        runs a faulty program under it
# make test        the suite that needs no GPU
# make test-gpu    the hardware suite, with the python3 that has your frameworks
# make test-aarch64  the core of `make test` for aarch64, under qemu-user
# make bench       overhead on a GPU
# make scoreboard  the fault programs under cudaguard and other tools, into docs/scoreboard.md
# make stress      the stress suite at length, under sanitizers too
# make fuzz        the fuzzers at length
# make lint        the linters
# make regen       the generated code, from the pinned headers

BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
override CFLAGS += -std=c11 $(WARNINGS)
override CPPFLAGS += -D_GNU_SOURCE -Ishim -isystem $(BUILD)/deps/include
# String instructions start slowly, and the launch path copies only a few words at a time.
SHIM_FLAGS := $(shell $(CC) -mstringop-strategy=libcall -mprfchw -E - </dev/null >/dev/null 2>&1 \
	&& echo -mstringop-strategy=libcall -mprfchw)
ifdef SYSROOT
# Debian's compiler looks in the host's folders first, even with a sysroot.
override CPPFLAGS += --sysroot=$(SYSROOT)
override LDFLAGS += --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64
endif
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

LIBRARY := $(BUILD)/libcudaguard.so
COMMAND := $(BUILD)/cudaguard
HELPER := $(BUILD)/cudaguard-libs/cudaguard-explain
REPLAYER := $(BUILD)/cudaguard-libs/cudaguard-replay
STAGED := $(BUILD)/deps/staged
sources_in = $(sort $(foreach folder,$(1),$(shell find shim/$(folder) -name '*.c')))
SHARED_SOURCES := $(call sources_in,base api trace)
SOURCES := $(SHARED_SOURCES) $(call sources_in,preload)
OUTSIDE_SOURCES := $(SHARED_SOURCES) $(call sources_in,reader bundle replay explain render)
objects_of = $(1:%.c=$(BUILD)/objects/%.o)
OBJECTS := $(call objects_of,$(SOURCES))
COMMAND_OBJECTS := $(call objects_of,$(call sources_in,cli))
HELPER_OBJECTS := $(call objects_of,$(call sources_in,helper))
REPLAYER_OBJECTS := $(call objects_of,$(call sources_in,replayer))
OUTSIDE_OBJECTS := $(call objects_of,$(OUTSIDE_SOURCES))
# An archive, so that each program takes only what it uses.
OUTSIDE := $(BUILD)/objects/outside.a
# Likewise: the replay program asks the kernel driver about a fault as the library does.
ASKING := $(BUILD)/objects/asking.a
DEMANGLER := $(BUILD)/deps/lib/libiberty.a
# The old kind of search path, which also serves the libraries that libdw needs.
search_path = -Wl,--disable-new-dtags,-rpath,'$(1)'
EXPORTS := shim/preload/entry/generated/exports.map
# See shim/base/allocator.c.
CHECKED_ALLOCATOR := $(foreach name,malloc calloc realloc reallocarray strdup strndup,-Wl,--wrap=$(name))
VENV := .cache/venv

.PHONY: all install uninstall dist wheel release fakes demo fetch-for-tests test test-gpu bench \
	scoreboard lint regen check-generated clean
.DELETE_ON_ERROR:

all: $(LIBRARY) $(HELPER) $(REPLAYER) $(COMMAND)

include tests/fake/fake.mk

$(STAGED): scripts/stage-libraries.sh
	CC='$(CC)' scripts/stage-libraries.sh $(BUILD)
	@touch $@

# Debug information for thousands of wrappers would be most of the library, and of the build time.
$(BUILD)/objects/shim/preload/entry/generated/%.o: GENERATED_FLAGS := -O1 -g0

$(BUILD)/objects/shim/preload/frameworks/interpreter.o: $(shell find shim/preload/frameworks -name '*.py')
$(BUILD)/objects/shim/render/html.o: shim/render/page.html shim/render/style.css

$(BUILD)/objects/%.o: %.c | $(STAGED)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(SHIM_FLAGS) $(GENERATED_FLAGS) -fPIC -fno-plt -fvisibility=hidden -MMD -MP -c -o $@ $<

$(LIBRARY): $(OBJECTS) $(EXPORTS)
	@echo "LD $@"
	@$(CC) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script,$(EXPORTS),-z,nodelete,-z,defs,-z,now \
		$(CHECKED_ALLOCATOR) -o $@ $(OBJECTS) -pthread -ldl

$(OUTSIDE): $(OUTSIDE_OBJECTS)
$(ASKING): $(call objects_of,$(call sources_in,preload/driver preload/host))
$(OUTSIDE) $(ASKING):
	@rm -f $@ && $(AR) qcs $@ $^

$(COMMAND): SEARCH_PATH := $$ORIGIN/cudaguard-libs:$$ORIGIN/../lib/cudaguard/cudaguard-libs:$$ORIGIN/../cudaguard/native/cudaguard-libs
$(COMMAND): $(COMMAND_OBJECTS)
$(HELPER) $(REPLAYER): SEARCH_PATH := $$ORIGIN
$(HELPER): $(HELPER_OBJECTS)
$(REPLAYER): $(REPLAYER_OBJECTS) $(ASKING)
$(COMMAND) $(HELPER) $(REPLAYER): $(OUTSIDE)
	@echo "LD $@"
	@$(CC) $(LDFLAGS) $(call search_path,$(SEARCH_PATH)) $(CHECKED_ALLOCATOR) -o $@ $(filter %.o,$^) \
		$(filter $(ASKING),$^) $(OUTSIDE) $(DEMANGLER) -pthread -ldl

-include $(patsubst %.o,%.d,$(sort $(OBJECTS) $(OUTSIDE_OBJECTS) $(COMMAND_OBJECTS) $(HELPER_OBJECTS) \
	$(REPLAYER_OBJECTS)))

INSTALLED := $(DESTDIR)$(PREFIX)

# The command finds the library by its own place, so the tree can be moved as a whole.
install: all
	install -D -m 755 $(COMMAND) "$(INSTALLED)/bin/cudaguard"
	install -D -m 755 -t "$(INSTALLED)/lib/cudaguard" $(LIBRARY)
	install -D -m 755 -t "$(INSTALLED)/lib/cudaguard/cudaguard-libs" $(BUILD)/cudaguard-libs/*
	install -D -m 644 -t "$(INSTALLED)/share/man/man1" docs/cudaguard.1
	install -D -m 644 -t "$(INSTALLED)/share/doc/cudaguard" LICENSE docs/NOTICE docs/trace.schema.json \
		$$(find $(BUILD)/notices -type f)

uninstall:
	rm -f "$(INSTALLED)/bin/cudaguard" "$(INSTALLED)/share/man/man1/cudaguard.1"
	rm -rf "$(INSTALLED)/lib/cudaguard" "$(INSTALLED)/share/doc/cudaguard"

# What is shipped: a build against an old glibc where that can be had, else the ordinary one.
RELEASE_KIT ?= .cache/release-kit
CAN_RELEASE := $(wildcard $(RELEASE_KIT)/complete)$(shell command -v micromamba)
SHIPPED := $(if $(CAN_RELEASE),$(BUILD)/release,$(BUILD))

ifneq ($(CAN_RELEASE),)
release: $(RELEASE_KIT)/complete
	@mkdir -p $(SHIPPED)
	cp -Rp $(RELEASE_KIT)/cudaguard-libs $(RELEASE_KIT)/notices $(SHIPPED)/
	$(MAKE) --no-print-directory all BUILD=$(SHIPPED) SYSROOT=$(abspath $(RELEASE_KIT))/sysroot
	scripts/glibc-needed.sh $(SHIPPED) 2.28
else
release: all
	@echo "Without micromamba this is built for the glibc of this machine, not for 2.28."
endif

$(RELEASE_KIT)/complete: scripts/fetch-release-kit.sh
	scripts/fetch-release-kit.sh $(@D)

dist: release
	@scripts/check-notices.sh $(SHIPPED)
	@MAKE='$(MAKE)' scripts/make-tarball.sh $(SHIPPED) $(BUILD)/dist

wheel: release
	@scripts/check-notices.sh $(SHIPPED)
	@BUILD=$(SHIPPED) $(PYTHON) -m pip wheel --quiet --disable-pip-version-check --wheel-dir $(BUILD)/dist .
	@echo "The wheel in $(BUILD)/dist needs glibc $$(scripts/glibc-needed.sh $(SHIPPED)) or later."

fakes: $(FAKE_LIBRARIES)

demo: all
	@CC='$(CC)' MAKE='$(MAKE)' scripts/demo.sh $(BUILD)

$(VENV)/%.installed: scripts/requirements-%.txt
	PYTHON='$(PYTHON)' scripts/make-venv.sh $(VENV) $<
	@touch $@

# Two runs of pip in one environment would trample on each other.
$(VENV)/develop.installed: | $(VENV)/test.installed

# NVIDIA's wheels: the headers for the generator, and real libraries for the tests.
.cache/cuda%.installed: gen/requirements-cuda%.txt | $(VENV)/test.installed
	rm -rf .cache/cuda$*
	$(VENV)/bin/pip install --quiet --no-deps --no-compile --target .cache/cuda$* -r $<
	@touch $@

.cache/pythons.installed: scripts/fetch-pythons.sh
	@scripts/fetch-pythons.sh && touch $@ || echo "Tests of other Python versions will be skipped."

.cache/headers.installed: scripts/fetch-headers.sh
	@scripts/fetch-headers.sh && touch $@ || echo "The models of cuFFT and cuSPARSE will be left as they are."

.cache/torch.installed: scripts/fetch-torch.sh | .cache/pythons.installed
	@scripts/fetch-torch.sh $(abspath .cache/torch) && touch $@ || echo "Tests with PyTorch will be skipped."

# So that the tests of `pip install` need no network.
.cache/backend.installed: pyproject.toml | $(VENV)/test.installed
	$(VENV)/bin/pip download --quiet --disable-pip-version-check --dest .cache/backend \
		$$(sed -n 's/^requires = \["\(.*\)"\]/\1/p' $<)
	@touch $@

# The large downloads, which CI makes while it lints.
fetch-for-tests: .cache/torch.installed .cache/pythons.installed .cache/cuda13.installed .cache/backend.installed
	@$(MAKE) -s $(RELEASE_KIT)/complete || echo "The test of the release build will be skipped."

test: all fakes fetch-for-tests
	@rm -rf $(BUILD)/rules-tested
	$(VENV)/bin/python -m pytest -n auto $(TESTS)
	$(if $(TESTS),,$(VENV)/bin/python -m scripts.check_rules $(BUILD)/rules-tested)

test-gpu: all
	PYTHON='$(PYTHON)' scripts/test-gpu.sh $(TESTS)

$(BUILD)/bench/floor.so: tests/bench/floor.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -O2 -fPIC -ftls-model=initial-exec -shared $< -o $@

bench: all $(BUILD)/bench/floor.so
	$(PYTHON) tests/bench/run.py $(BENCH)

scoreboard: all
	PYTHON='$(PYTHON)' scripts/gpu-python.sh -m scoreboard run $(SCOREBOARD)

include tests/aarch64.mk
include tests/stress/stress.mk
include tests/fuzz/fuzz.mk

lint: all $(VENV)/test.installed $(VENV)/develop.installed
	scripts/lint.sh $(VENV) $(BUILD)/objects/shim $(CPPFLAGS)

GENERATOR := $(VENV)/develop.installed .cache/cuda12.installed .cache/cuda13.installed .cache/pythons.installed \
	.cache/headers.installed

regen: $(GENERATOR)
	$(VENV)/bin/python -m gen --headers
	$(VENV)/bin/python -m gen.python_layouts
	$(VENV)/bin/python -m gen.manual

check-generated: $(GENERATOR)
	$(VENV)/bin/python -m gen --headers --check
	@if [ -e .cache/pythons.installed ]; then $(VENV)/bin/python -m gen.python_layouts --check; \
	else echo "Skipped: the check of Python's layouts, which needs micromamba."; fi
	$(VENV)/bin/python -m gen.manual --check

clean:
	rm -rf $(BUILD)
