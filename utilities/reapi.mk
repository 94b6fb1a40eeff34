# The stand-in for Fluxion's libreapi_cli, and its test, which is a program in C.

REAPI_OBJECTS := $(call objects,$(wildcard src/reapi/*.cpp))
$(REAPI_OBJECTS): ALL_FLAGS += $(POSITION_INDEPENDENT)

.PHONY: check-reapi tidy/t/reapi

all: $(BUILD)/libreapi_cli.so
check: check-reapi
lint: tidy/t/reapi

$(BUILD)/libreapi_cli.so: $(REAPI_OBJECTS) $(SHARED_OBJECTS) src/reapi/exports.map
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) -shared $(filter %.o,$^) \
	  -Wl,-soname,$(@F),--version-script,src/reapi/exports.map,-z,defs $(SHARED_LIBS) -o $@

C_LANGUAGE := -std=c99 -Isrc/reapi -Wall -Wextra -Wshadow

$(BUILD)/t/reapi: t/reapi/calls.c src/reapi/reapi_cli.h $(LIBRARY)
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CC) $(C_LANGUAGE) $(filter -Werror -fsanitize=%,$(ALL_FLAGS)) -c $< -o $@.o
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) $@.o $(LIBRARY) $(LIBS) -o $@

check-reapi: $(BUILD)/t/reapi
	$<

tidy/t/reapi: t/reapi/calls.c | $(AFTER_SETUP)
	@echo "TIDY $<"
	@clang-format --dry-run --Werror $< src/reapi/reapi_cli.h
	@clang-tidy --quiet --config-file=.clang-tidy $< -- $(C_LANGUAGE) -fno-caret-diagnostics
