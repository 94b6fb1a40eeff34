# make fuzz       run each libFuzzer target in t/fuzz for FUZZ_SECONDS, under ASan and UBSan
# make fuzz-NAME  run t/fuzz/NAME_fuzzer.cpp alone
#
# The seeds are the files in data/ and any in t/fuzz/NAME.seeds, with t/fuzz/NAME.dict. What a run
# learns is kept in build/fuzz/corpus/NAME, and an input that fails in build/fuzz/NAME-crash-*.

FUZZ_SECONDS ?= 600
FUZZ_LENGTH = 8192
FUZZ_CXX ?= clang++
# clang 14 and g++ mangle one of fmt's functions differently, so its library is not used.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer-no-link -Wno-unknown-warning-option \
  -DFMT_HEADER_ONLY
FUZZ_BUILD := build/fuzz
FUZZ_NAMES := $(patsubst t/fuzz/%_fuzzer.cpp,%,$(wildcard t/fuzz/*_fuzzer.cpp))
FUZZ_WANTED := $(or $(filter $(FUZZ_NAMES),$(MAKECMDGOALS:fuzz-%=%)),$(FUZZ_NAMES))

.PHONY: fuzz fuzzers

fuzz: $(FUZZ_NAMES:%=fuzz-%)

# One make builds all that are wanted, since they share a library.
fuzzers: | $(AFTER_SETUP)
	@$(MAKE) BUILD=$(FUZZ_BUILD) CXX='$(FUZZ_CXX)' UNITY=1 SANITIZE=address,undefined \
	  CXXFLAGS='$(FUZZ_FLAGS)' \
	  $(patsubst %,$(FUZZ_BUILD)/%_fuzzer,$(if $(filter fuzz,$(MAKECMDGOALS)),$(FUZZ_NAMES),$(FUZZ_WANTED)))

$(BUILD)/%_fuzzer: $(BUILD)/obj/t/fuzz/%_fuzzer.o $(LIBRARY)
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) -fsanitize=fuzzer $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(LIBS) -o $@

# A saved state is long, and no change to its gzip data would pass the checksum.
fuzz-state: FUZZ_LENGTH = 65536
fuzz-state: $(patsubst t/shell/saved/%,$(FUZZ_BUILD)/corpus/state/%,$(wildcard t/shell/saved/*.state))
$(FUZZ_BUILD)/corpus/state/%.state: t/shell/saved/%.state
	@mkdir -p $(@D)
	@gzip -dc $< >$@

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@echo "FUZZ $* (log in $(FUZZ_BUILD)/$*.log)"
	@$(FUZZ_BUILD)/$*_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=$(FUZZ_LENGTH) -timeout=60 \
	  -artifact_prefix=$(FUZZ_BUILD)/$*- $(addprefix -dict=,$(wildcard t/fuzz/$*.dict)) \
	  $(FUZZ_BUILD)/corpus/$* data $(wildcard t/fuzz/$*.seeds) \
	  2>$(FUZZ_BUILD)/$*.log || { tail -60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -1 $(FUZZ_BUILD)/$*.log)"
