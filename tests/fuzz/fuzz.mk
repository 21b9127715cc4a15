# The fuzzers, from the objects that stress.mk builds with ASan and UBSan.

FUZZERS := $(if $(HAS_SANITIZERS),$(addprefix $(BUILD)/asan/fuzz-,settings trace bundle descriptors))
fuzzer_objects = $(call sanitized_objects,asan,tests/fuzz/fuzz.c $(filter-out shim/base/allocator.c,$(1)))

$(BUILD)/asan/fuzz-settings: $(call fuzzer_objects,tests/fuzz/settings.c $(SHARED_SOURCES))
$(BUILD)/asan/fuzz-trace: FUZZER_FLAGS := -Wl,--wrap=stat,--wrap=realpath
$(BUILD)/asan/fuzz-trace: $(call fuzzer_objects,tests/fuzz/trace.c $(OUTSIDE_SOURCES) \
	$(wildcard shim/cli/show/*.c) shim/cli/home.c shim/cli/usage.c)
$(BUILD)/asan/fuzz-bundle: $(call fuzzer_objects,tests/fuzz/bundle.c $(SHARED_SOURCES) \
	$(call sources_in,reader bundle))
$(BUILD)/asan/fuzz-descriptors: FUZZER_FLAGS := -Wl,--wrap=cg_stack_capture,--wrap=cg_report_findings
$(BUILD)/asan/fuzz-descriptors: $(FAKE_OUT)/libcuda.so.1 $(call fuzzer_objects,tests/fuzz/descriptors.c \
	tests/fuzz/script.c $(filter-out shim/preload/entry/% %/exports.c,$(SOURCES)))

$(BUILD)/asan/fuzz-%:
	@$(CLANG) -fsanitize=address,undefined,fuzzer $(FUZZER_FLAGS) $(call search_path,$$ORIGIN/../cudaguard-libs) \
		-o $@ $^ $(DEMANGLER) -pthread -ldl

.PHONY: fuzzers fuzz
fuzzers: $(FUZZERS)
test: fuzzers

fuzz: fuzzers $(VENV)/test.installed
	FUZZ_SECONDS=$(or $(SECONDS),600) $(VENV)/bin/python -m pytest -n auto tests/fuzz $(TESTS)
