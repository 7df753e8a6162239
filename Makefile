# `make help` lists the targets. Only `demo`, `test` and `lint` ever install packages.

VERSION := $(shell cat VERSION)
SONAME := libzonetop.so.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
BUILD ?= build

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
CUDA_HOME ?= /usr/local/cuda
JOBS := -j$(shell nproc)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat $(WERROR)
DEFINES := -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -DSONAME='"$(SONAME)"' \
	-DBUNDLE_PREFIX='"$(BUNDLE_PREFIX)"' \
	-DLIBDIR_FROM_BINDIR='"$(shell realpath -m --relative-to=$(BINDIR) $(LIBDIR))"'
OWN_FLAGS := -std=gnu11 -I. -Ilibclient/include $(DEFINES) $(WARNINGS) -pthread

# Packing neighbouring fields into vectors stalls the hot loops on store forwarding.
OWN_FLAGS += -fno-tree-slp-vectorize

VIEWER_PACKAGES := glib-2.0 jansson libdw ncursesw yajl zlib
VIEWER_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(VIEWER_PACKAGES) 2>/dev/null || :))
VIEWER_LIBS = $(shell $(PKG_CONFIG) --libs $(VIEWER_PACKAGES)) -liberty -lm -ldl -pthread

CUPTI_HEADER := $(firstword $(wildcard $(CUDA_HOME)/include/cupti.h $(CUDA_HOME)/extras/CUPTI/include/cupti.h))
CUDA_FLAGS := -isystem $(CUDA_HOME)/include -isystem $(dir $(CUPTI_HEADER))

HAS_VULKAN := $(shell $(PKG_CONFIG) --atleast-version=1.3.239 vulkan 2>/dev/null && \
	$(CC) $(CPPFLAGS) -include renderdoc_app.h -E -x c /dev/null >/dev/null 2>&1 && echo yes)
GLSLANG := $(if $(HAS_VULKAN),$(shell command -v glslangValidator))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# The client has only the publisher's half of the transport.
VIEWER_TRANSPORT := transport/arguments.c transport/decoder.c transport/link.c
CLIENT_CORE := $(filter-out libclient/load.c libclient/interpose.c libclient/publisher/main.c $(VIEWER_TRANSPORT), \
	$(wildcard libclient/*.c libclient/publisher/*.c transport/*.c))
CLIENT_OBJECTS := $(call objects,$(CLIENT_CORE) libclient/load.c)
TRACE_OBJECTS := $(call objects,$(wildcard trace/*.c) $(filter-out transport/server.c,$(wildcard transport/*.c)))
TUI_OBJECTS := $(call objects,$(wildcard tui/*.c tui/screen/*.c gpu/nvml/*.c))
CUDA_OBJECTS := $(call objects,$(wildcard gpu/cuda/*.c) gpu/module.c)
VULKAN_OBJECTS := $(call objects,$(wildcard gpu/vulkan/*.c) gpu/module.c transport/arguments.c)

COMMAND := $(BUILD)/bin/zonetop
SHARED := $(BUILD)/lib/$(SONAME)
STATIC := $(BUILD)/lib/libzonetop.a
PUBLISHER := $(BUILD)/lib/zonetop/zonetop-publisher
WRAPPERS := $(patsubst libclient/wrappers/%.c,$(BUILD)/lib/zonetop/libzonetop-%.so,$(wildcard libclient/wrappers/*.c))
CUDA_MODULE := $(if $(CUPTI_HEADER),$(BUILD)/lib/zonetop/libzonetop-cuda.so)
VULKAN_MODULE := $(if $(HAS_VULKAN),$(BUILD)/lib/zonetop/libzonetop-vulkan.so)
MANIFEST := zonetop/vulkan/implicit_layer.d/zonetop.json
EXAMPLE := $(BUILD)/examples/pipeline
RENDERER := $(if $(GLSLANG),$(BUILD)/examples/renderer)

# For programs one folder below $(BUILD) that use the client as any user would.
USER_FLAGS := -Ilibclient/include -Wall -Wextra $(WERROR) -pthread
USER_LIBS := -L$(BUILD)/lib -lzonetop -Wl,-rpath,'$$ORIGIN/../lib'

.PHONY: all client help demo watch-examples test check check-gpu lint install uninstall dist clean
.DELETE_ON_ERROR:

all: $(COMMAND) client $(CUDA_MODULE) $(VULKAN_MODULE) $(EXAMPLE) $(RENDERER)
ifndef HAS_VULKAN
	@echo "Built without Vulkan tracing: it needs the headers of Vulkan 1.3.239 or later, and renderdoc_app.h."
endif
ifndef CUPTI_HEADER
	@echo "Built without CUDA tracing: there is no cupti.h under CUDA_HOME ($(CUDA_HOME))."
endif

client: $(SHARED) $(STATIC) $(PUBLISHER) $(WRAPPERS)

help:
	@echo "make            build into $(BUILD)/"
	@echo "make demo       install missing packages, build, and watch an example"
	@echo "make test       install missing packages, build, and run the tests"
	@echo "make lint       install missing packages, and run the linters"
	@echo "make check      run the tests"
	@echo "make check-gpu  run the tests that need an NVIDIA GPU"
	@echo "make bench      measure speed; also bench-gpu, bench-vulkan"
	@echo "make dist       build a relocatable tarball"
	@echo "make install    install under PREFIX ($(PREFIX)); also uninstall, clean"

$(BUILD)/obj/trace/%.o $(BUILD)/obj/tui/%.o $(BUILD)/obj/gpu/nvml/%.o: PART_FLAGS = $(VIEWER_FLAGS)
$(BUILD)/obj/libclient/%.o $(BUILD)/obj/transport/%.o: PART_FLAGS = -fPIC -fvisibility=hidden
$(BUILD)/obj/gpu/module.o $(BUILD)/obj/gpu/vulkan/%.o: PART_FLAGS = -fPIC -fvisibility=hidden -I$(BUILD)
$(BUILD)/obj/gpu/cuda/%.o: PART_FLAGS = -fPIC -fvisibility=hidden $(CUDA_FLAGS)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(OWN_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT '$$(BUILD)/obj/$*.o' -c $< -o $@

# Rewritten only when it changes, so that other flags or folders cause a rebuild.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo $(CC) $(DEFINES) $(CPPFLAGS) $(CFLAGS) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@
FORCE:

$(COMMAND): $(TUI_OBJECTS) $(TRACE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(VIEWER_LIBS) -o $@

# Only the shared library is ever preloaded, which is when it needs to wrap pthread_create.
$(SHARED): $(CLIENT_OBJECTS) $(call objects,libclient/interpose.c) libclient/libzonetop.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,nodelete,-z,now \
		-Wl,--version-script,libclient/libzonetop.map $(filter %.o,$^) -ldl -pthread -o $@
	ln -sf $(SONAME) $(@D)/libzonetop.so

# One object, so that the constructor is always linked and internal names stay internal.
$(STATIC): $(CLIENT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/zonetop.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/zonetop.o
	$(AR) rcs $@ $(BUILD)/obj/zonetop.o

$(PUBLISHER): $(call objects,$(CLIENT_CORE) libclient/publisher/main.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -ldl -pthread -o $@

$(BUILD)/lib/zonetop/libzonetop-cuda.so: $(CUDA_OBJECTS)
$(BUILD)/lib/zonetop/libzonetop-vulkan.so: $(VULKAN_OBJECTS) | $(BUILD)/lib/$(MANIFEST)
$(BUILD)/lib/zonetop/libzonetop-%.so:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete,-z,now,-z,defs $^ -ldl -pthread -o $@

$(WRAPPERS): $(BUILD)/lib/zonetop/libzonetop-%.so: $(BUILD)/obj/libclient/wrappers/%.o $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now,-z,defs,-rpath,'$$ORIGIN/..' $^ -lm -ldl -pthread -o $@

$(BUILD)/lib/$(MANIFEST): gpu/vulkan/zonetop.json
	install -D -m 644 $< $@

$(BUILD)/obj/gpu/vulkan/formats.o: $(BUILD)/format_names.h
$(BUILD)/format_names.h:
	@mkdir -p $(@D)
	echo '#include <vulkan/vulkan_core.h>' | $(CC) $(CPPFLAGS) -E - | \
		sed -n 's/^ *VK_FORMAT_\([A-Z0-9x_]*\) = \([0-9][0-9]*\),/{\2, "\1"},/p' >$@

$(EXAMPLE): examples/pipeline.c $(SHARED)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< $(USER_LIBS) -o $@

demo:
	@packaging/install-packages build
	@$(MAKE) -s $(JOBS) all
	@$(MAKE) -s watch-examples

watch-examples:
	@$(COMMAND) run -- sh -c '$(if $(RENDERER),$(RENDERER) &) exec $(EXAMPLE)' || test $$? = 143 # stopped from the view

test:
	@packaging/install-packages build test
	$(MAKE) -s $(JOBS) check

clean:
	rm -rf $(BUILD)

include tests/vulkan/vulkan.mk tests/tests.mk bench/bench.mk bench/sampling.mk bench/imports.mk packaging/packaging.mk compat/compat.mk python/python.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
