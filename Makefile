# make            the programs, optimised, in build/
# make setup      install the Debian packages that are missing
# make demo       fill an example cluster and print the statistics
# make check      all tests; check-sanitized and check-threads run them in checked builds
# make lint       clang-format, clang-tidy, flake8 and mypy; `make format` applies the first
# make install    see utilities/install.mk, which also has uninstall and deb
# make wheel      the Python package; see utilities/python.mk
# make bench      the benchmark; PEER=path adds another resource-query, ONLY=name picks sections
#
# Each folder is compiled as one file, which is several times quicker from nothing and lets the
# matcher be optimised as a whole. UNITY= compiles file by file, for quick rebuilds.

UNITY ?= 1
comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
  MAKEFLAGS += -j$(shell getconf _NPROCESSORS_ONLN)
endif

CXXFLAGS ?= $(if $(SANITIZE),-O0 -g1,-O2)
LANGUAGE := -std=c++20 -Isrc -I. -Wall -Wextra -Wshadow
ALL_FLAGS = $(LANGUAGE) $(if $(WERROR),-Werror) $(CXXFLAGS) -pthread
ifeq ($(shell uname -m),x86_64)
  # Counting free cores is a bit count, which is otherwise a library call.
  ALL_FLAGS += -mpopcnt
endif
ifdef SANITIZE
  ALL_FLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
endif
# Each shared library adds to the start of every run, so those that have an archive are linked in.
linked_in = $(if $(filter /%,$(shell $(CXX) -print-file-name=lib$(1).a)),-l:lib$(1).a,-l$(1))
LIBS := $(foreach name,boost_program_options yaml-cpp pugixml png z csv readline tinfo,\
  $(call linked_in,$(name))) -lsimdjson -lhwloc -lfmt

# src/match for src/match/plan/plan.cpp
folders = $(sort $(foreach file,$(1),$(subst $() ,/,$(wordlist 1,2,$(subst /, ,$(dir $(file)))))))
object_each = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(1))
objects = $(call object_each,$(if $(UNITY),$(addsuffix .all.cpp,$(call folders,$(1))),$(1)))
# The service is linked only into what needs it; see utilities/service.mk and python.mk.
SOURCES := $(sort $(filter-out src/live/% src/service/% src/python/%,$(shell find src -name '*.cpp')))
LIBRARY := $(BUILD)/libresource-query.a
PROGRAMS := $(patsubst utilities/%.cpp,$(BUILD)/%,$(wildcard utilities/*.cpp))
SUITES := $(sort $(patsubst %/,$(BUILD)/%,$(dir $(wildcard t/*/*_test.cpp))))
CODE := $(sort $(shell find src t utilities -name '*.[ch]pp'))

.PHONY: all setup demo check check-sanitized check-threads check-file-by-file
.PHONY: check-browser bench lint lint-style format clean FORCE
.SECONDARY:
.SECONDEXPANSION:

all: $(PROGRAMS)

setup:
	@utilities/setup.sh

# With `make setup check`, nothing may compile until the packages are there.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

$(BUILD)/obj/%.o: %.cpp | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "CXX $<"
	@$(CXX) $(ALL_FLAGS) -MMD -MP -c $< -o $@

# Rewritten only when the folder's list of files changes.
$(BUILD)/unity/%.cpp: FORCE
	@mkdir -p $(@D)
	@printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' $(sort $(wildcard $*/*.cpp $*/*/*.cpp)) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/obj/%.all.o: $(BUILD)/unity/%.cpp | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "CXX $*/"
	@$(CXX) $(ALL_FLAGS) -Wno-subobject-linkage -MMD -MP -c $< -o $@

# Matches and replays are many small functions, of which g++ would inline only the first it meets.
INLINING ?= $(if $(SANITIZE),,--param=inline-unit-growth=300 --param=large-function-growth=400)
HOT_FLAGS ?= $(if $(SANITIZE),,-O3 $(INLINING))
$(patsubst %,$(BUILD)/obj/src/%.all.o,graph ledger match sched): ALL_FLAGS += $(HOT_FLAGS)
$(patsubst %,$(BUILD)/obj/src/%.all.o,flux sim traces): ALL_FLAGS += $(INLINING)

# Tests are mostly macros, which are slow to optimise and gain nothing from it. The exhaustive
# matcher does.
$(BUILD)/obj/t/%.o: ALL_FLAGS += $(if $(findstring t/match,$@),-O1,-O0)

$(LIBRARY): $(call objects,$(SOURCES))
	@rm -f $@
	@$(AR) rcs $@ $^

$(PROGRAMS): $(BUILD)/%: $(BUILD)/obj/utilities/%.o $(LIBRARY)
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) \
	  -Wl,--as-needed,-z,now $(LIBS) -o $@

# The tests' own objects may come from another build. The library goes first, so that inline
# functions are its own, checked ones.
TESTS_FROM ?= $(BUILD)
test_objects = $(patsubst $(BUILD)/%,$(TESTS_FROM)/%,$(call objects,$(wildcard $(1)/*.cpp t/support/*.cpp)))

$(SUITES): $(BUILD)/t/%: $$(call test_objects,t/$$*) $(LIBRARY)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) -Wl,--whole-archive $(LIBRARY) -Wl,--no-whole-archive \
	  $(sort $(filter %.o,$^)) -lgmock -lgtest_main -lgtest $(LIBS) -o $@

demo: $(PROGRAMS)
	$(BUILD)/resource-query -G data/kube-high-lod.graphml -e 'fill data/pod.yaml; stat'

check: $(SUITES:$(BUILD)/t/%=check-%)

# The random runs are some thirty times slower under a sanitizer, so they are fewer.
SANITIZED := RQ_SANITIZED=1 RQ_ROUNDS=$${RQ_ROUNDS:-12} RQ_SEEDS=$${RQ_SEEDS:-30} \
  TSAN_OPTIONS='suppressions="$(CURDIR)/t/support/tsan-suppressions.txt"'

check-%: $(BUILD)/t/% $(PROGRAMS)
	RQ_BUILD=$(BUILD) $(if $(SANITIZE),$(SANITIZED)) $< --gtest_brief=1

check-sanitized: $(SUITES)
	@$(MAKE) SANITIZE=address,undefined TESTS_FROM=$(BUILD) check

check-threads:
	@set -f; tests=$$(utilities/thread-tests.sh) && $(MAKE) SANITIZE=thread $$tests

check-browser: $(PROGRAMS)
	RQ_BUILD=$(BUILD) python3 t/replay/browser_test.py

# Joined files can lean on each other's includes and declarations.
check-file-by-file:
	@$(MAKE) UNITY= BUILD=$(BUILD)/file-by-file CXXFLAGS=-O0 all

bench: $(PROGRAMS)
	python3 utilities/bench $(BUILD)/resource-query --results $(BUILD)/bench \
	  $(if $(PEER),--peer $(PEER)) $(if $(ONLY),--only $(ONLY))

# clang-tidy spends its time on the standard headers, so it reads them once for each folder. Files
# that are programs by themselves cannot be joined.
ON_THEIR_OWN := $(wildcard utilities/*.cpp t/fuzz/*.cpp)
TIDY = clang-tidy --quiet --config-file=.clang-tidy $< -- $(LANGUAGE) -fno-caret-diagnostics

lint: lint-style $(addprefix tidy/,$(call folders,$(filter-out $(ON_THEIR_OWN),$(CODE))) $(ON_THEIR_OWN))

lint-style: | $(AFTER_SETUP)
	@clang-format --dry-run --Werror $(CODE)
	utilities/check-layers.sh
	flake8 src t utilities
	mypy --strict --cache-dir=$(BUILD)/mypy utilities/bench utilities/*.py utilities/packaging/*.py
	mypy --strict --cache-dir=$(BUILD)/mypy src/python/resource_query

$(ON_THEIR_OWN:%=tidy/%): tidy/%: % | $(AFTER_SETUP)
	@echo "TIDY $*"
	@$(TIDY)

tidy/%: $(BUILD)/unity/%.cpp | $(AFTER_SETUP)
	@echo "TIDY $*/"
	@$(TIDY)

format:
	@clang-format -i $(CODE)

clean:
	rm -rf build

include $(wildcard utilities/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
