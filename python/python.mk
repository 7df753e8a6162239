# The Python module. It lives with the libraries, since one build serves every interpreter.

# The first of these to have an answer gives it.
MODULE_PYTHONS ?= python3 $(PYTHON)
locate = $(shell for python in $(MODULE_PYTHONS); do $$python python/locate.py $(1) 2>/dev/null | grep . && break; done)

PYTHON_HEADERS := $(call locate,headers)
PYTHON_PACKAGE := zonetop/python/zonetop
PYTHON_SOURCES := $(wildcard python/zonetop/*.py python/zonetop/*.pyi) python/zonetop/py.typed
PYTHON_COPIES := $(PYTHON_SOURCES:python/zonetop/%=$(BUILD)/lib/$(PYTHON_PACKAGE)/%)
PYTHON_EXTENSION := $(BUILD)/lib/$(PYTHON_PACKAGE)/_native.abi3.so

# Where an interpreter already looks under PREFIX, if one does.
PYTHON_SITE ?= $(call locate,site '$(PREFIX)')

.PHONY: python-module install-python uninstall-python bench-python

all: python-module
uninstall: uninstall-python
check: $(BUILD)/tests/spans

ifneq ($(PYTHON_HEADERS),)
python-module: $(PYTHON_EXTENSION) $(PYTHON_COPIES)
install: install-python
bench: $(if $(filter python,$(or $(ONLY),python)),bench-python)
else
python-module:
	@echo "Built without the Python module: it needs Python.h, of Python 3.10 or later."
endif

$(BUILD)/obj/python/%.o: PART_FLAGS = -fPIC -fvisibility=hidden -fno-plt -isystem $(PYTHON_HEADERS)
tidy/python/%: OWN_FLAGS += -isystem $(PYTHON_HEADERS)

$(PYTHON_EXTENSION): $(call objects,$(wildcard python/native/*.c)) $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-rpath,'$$ORIGIN/../../..' $^ -pthread -o $@

$(PYTHON_COPIES): $(BUILD)/lib/$(PYTHON_PACKAGE)/%: python/zonetop/%
	install -D -m 644 $< $@

install-python: python-module
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)/$(PYTHON_PACKAGE)' $(PYTHON_EXTENSION) $(PYTHON_COPIES)
	site='$(PYTHON_SITE)'; [ -z "$$site" ] || echo '$(LIBDIR)/zonetop/python' | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$$site/zonetop.pth"

uninstall-python:
	site='$(PYTHON_SITE)'; [ -z "$$site" ] || rm -f "$(DESTDIR)$$site/zonetop.pth"

$(BUILD)/tests/spans: tests/programs/spans.c tests/programs/scenario.h $(SHARED)
	@mkdir -p $(@D)
	$(TEST_COMPILE) $(USER_LIBS) -o $@

bench-python: all
	$(PYTHON) bench/python.py $(BUILD) $(INTERPRETERS)
