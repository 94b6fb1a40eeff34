# make wheel         the Python package, as a wheel in build/python; PYTHON=... picks the interpreter
# make check-python  install that in a new virtual environment, and test it there
#
# pip builds it through utilities/packaging/wheel_backend.py, which asks for `python-module`.

PYTHON ?= python3
python_setting = $(shell $(PYTHON) -c 'import sysconfig as s; print($(1))')
PYTHON_FLAGS = -isystem $(call python_setting,s.get_path("include"))

.PHONY: python-module wheel check-python

# Its name says which interpreters it is for.
python-module:
	@$(MAKE) $(BUILD)/python/_core$(call python_setting,s.get_config_var("EXT_SUFFIX"))

$(BUILD)/obj/python/_core%.o: $(BUILD)/unity/src/python.cpp | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "CXX src/python/"
	@$(CXX) $(ALL_FLAGS) -O1 -fPIC -fvisibility=hidden $(PYTHON_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/python/_core%.so: $(BUILD)/obj/python/_core%.o $(SHARED_OBJECTS) src/python/exports.map
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) -shared -s $(filter %.o,$^) \
	  -Wl,--version-script,src/python/exports.map $(SHARED_LIBS) -o $@

tidy/src/python: LANGUAGE += $(PYTHON_FLAGS)

wheel: python-module
	@RQ_BUILD=$(BUILD) $(PYTHON) -B utilities/packaging/wheel_backend.py $(BUILD)/python

check-python: python-module $(PROGRAMS)
	@RQ_BUILD=$(BUILD) PYTHON=$(PYTHON) utilities/check-python.sh
