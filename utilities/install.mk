# make install        into PREFIX (/usr/local), below DESTDIR if that is set
# make uninstall      take it out again, given the same variables
# make deb            a Debian package, in build/
# make check-install  try all three in a temporary folder, and the Python wheel

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

VERSION := $(shell sed -n 's/.*kVersion = "\(.*\)";/\1/p' src/base/version.hpp)
# Its number rises only if programs that were built against an older library would break.
SONAME := libresource-query.so.1
SHARED_LIBRARY := $(BUILD)/$(SONAME)

# The programs use the same objects. Without interposition they are optimised as theirs would be.
SHARED_OBJECTS := $(call objects,$(filter-out src/shell/% src/reapi/%,$(SOURCES)))
POSITION_INDEPENDENT := -fPIC -fno-semantic-interposition
$(SHARED_OBJECTS): ALL_FLAGS += $(POSITION_INDEPENDENT)
# Debian's archives are not position-independent, so these are the shared libraries.
SHARED_LIBS := -Wl,-z,now,--as-needed -lyaml-cpp -lpugixml -lpng -lz -lcsv -lsimdjson -lhwloc -lfmt

.PHONY: install uninstall deb check-install

all: $(SHARED_LIBRARY)

$(SHARED_LIBRARY): $(SHARED_OBJECTS) src/capi/exports.map
	@echo "LINK $@"
	@$(CXX) $(ALL_FLAGS) $(LDFLAGS) -shared $(SHARED_OBJECTS) \
	  -Wl,-soname,$(SONAME),--version-script,src/capi/exports.map,-z,defs $(SHARED_LIBS) -o $@

PACKAGING = BUILD='$(BUILD)' VERSION='$(VERSION)' SONAME='$(SONAME)' \
  PROGRAMS='$(notdir $(PROGRAMS))'
INSTALLER = $(PACKAGING) DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' \
  utilities/packaging/install.sh

install: all
	@$(INSTALLER) install

uninstall:
	@$(INSTALLER) uninstall

ARCHIVES = $(foreach name,$(patsubst -l:%,%,$(filter -l:%,$(LIBS))),\
  $(realpath $(shell $(CXX) -print-file-name=$(name))))

deb: all
	@$(PACKAGING) ARCHIVES='$(ARCHIVES)' utilities/packaging/deb.sh

check-install: all check-python
	+@$(PACKAGING) MAKE='$(MAKE)' CC='$(CC)' utilities/check-install.sh
