# The stress program, and the shim under sanitizers. Included by the top Makefile.

CLANG ?= clang
# Empty without clang and its runtimes; the tests that need them are then skipped.
HAS_SANITIZERS := $(wildcard $(shell $(CLANG) -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*)

# The fuzzers link the same objects, hence their counters.
SANITIZE_asan := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -DCG_ADDRESS_SANITIZED
SANITIZE_tsan := -fsanitize=thread -DCG_THREAD_SANITIZED
SANITIZED_FLAGS = $(CPPFLAGS) -Itests -DCG_CHECK_LOCKS -std=c11 -O1 -gline-tables-only -fno-omit-frame-pointer -fPIC
# Generated code is most of the build time. And a sanitizer calls dlsym before it is ready to check.
UNSANITIZED := $(wildcard shim/*/generated/*.c shim/*/*/generated/*.c) shim/preload/entry/dlsym.c shim/preload/host/loader.c
# $(call sanitized_objects,SANITIZER,SOURCES)
sanitized_objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(filter-out $(UNSANITIZED),$(2))) \
	$(patsubst %.c,$(BUILD)/objects/%.o,$(filter $(UNSANITIZED),$(2)))

STRESS_INPUTS := tests/stress/stress.c $(addprefix $(FAKE_OUT)/,libcuda.so.1 libcudnn.so.9 libcublas.so.13)

define sanitizer_rules
$(BUILD)/$(1)/%.o: %.c | $(STAGED)
	@mkdir -p $$(@D)
	@echo "CC $$< ($(1))"
	@$(CLANG) $(SANITIZED_FLAGS) $(SANITIZE_$(1)) -fvisibility=hidden -MMD -MP -c -o $$@ $$<

$(BUILD)/$(1)/libcudaguard.so: $(call sanitized_objects,$(1),$(SOURCES)) $(EXPORTS)
	@ln -sfn ../cudaguard-libs $$(@D)/cudaguard-libs
	@$(CLANG) -shared -Wl,-soname,$$(@F),--version-script,$(EXPORTS),-z,nodelete \
		$(CHECKED_ALLOCATOR) -o $$@ $$(filter %.o,$$^) -pthread -ldl

# It carries the sanitizer's runtime.
$(BUILD)/$(1)/stress: $(STRESS_INPUTS)
	@mkdir -p $$(@D)
	@$(CLANG) $(SANITIZED_FLAGS) $(SANITIZE_$(1)) -o $$@ $$^ -pthread -ldl
endef

$(foreach sanitizer,asan tsan,$(eval $(call sanitizer_rules,$(sanitizer))))
-include $(shell find $(BUILD)/asan $(BUILD)/tsan -name '*.d' 2>/dev/null)

$(BUILD)/tsan/mistakes: $(call sanitized_objects,tsan,tests/stress/mistakes.c \
		$(addprefix shim/preload/host/,lock.c pool.c thread_exit.c))
	@$(CLANG) $(SANITIZE_tsan) -o $@ $^ -pthread

$(BUILD)/stress/stress: $(STRESS_INPUTS)
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ $^ -pthread -ldl

$(BUILD)/stress/libstress_%.so: tests/stress/%.c
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -shared -o $@ $< -pthread -ldl

STRESS_PROGRAMS := $(addprefix $(BUILD)/stress/,stress $(foreach name,plugin bad_disk short_memory,libstress_$(name).so))
STRESS_PROGRAMS += $(if $(HAS_SANITIZERS),$(foreach sanitizer,asan tsan,$(addprefix $(BUILD)/$(sanitizer)/,stress libcudaguard.so)))
STRESS_PROGRAMS += $(if $(HAS_SANITIZERS),$(BUILD)/tsan/mistakes)

.PHONY: stress-programs stress bench-growth
stress-programs: all fakes $(STRESS_PROGRAMS)
test: stress-programs

stress: stress-programs $(VENV)/test.installed
	STRESS_SEEDS=$(or $(SEEDS),20) $(VENV)/bin/python -m pytest -n auto tests/stress $(TESTS)

bench-growth: all fakes $(VENV)/test.installed
	PYTHONPATH=tests $(VENV)/bin/python tests/bench/growth.py $(BENCH)
