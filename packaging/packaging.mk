# install, uninstall and dist.

MAN_PAGES := $(wildcard man/*.[135])
MACRO_PAGES := $(shell sed -n 's/^\.Nm \(ZT_[A-Z_]*\).*/\1.3/p' man/zonetop.3)

# As the pkg-config file gives them. Outside /usr, programs need to be told where the library is.
PC_LIBDIR ?= $(LIBDIR)
PC_INCLUDEDIR ?= $(INCLUDEDIR)
PC_RPATH := $(if $(filter /usr,$(PREFIX)),,-Wl,-rpath,$${libdir})

install: all
	install -D -t '$(DESTDIR)$(BINDIR)' $(COMMAND)
	install -D -t '$(DESTDIR)$(LIBDIR)/zonetop' $(PUBLISHER) $(WRAPPERS) $(CUDA_MODULE) $(VULKAN_MODULE)
	$(if $(HAS_VULKAN),install -D -m 644 $(BUILD)/lib/$(MANIFEST) '$(DESTDIR)$(LIBDIR)/$(MANIFEST)')
	install -m 644 -t '$(DESTDIR)$(LIBDIR)' $(SHARED) $(STATIC)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libzonetop.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' libclient/include/zonetop.h
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/zonetop' $(wildcard libclient/include/zonetop/*.h)
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	sed -e 's|@LIBDIR@|$(PC_LIBDIR)|' -e 's|@INCLUDEDIR@|$(PC_INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' -e 's|@RPATH@|$(PC_RPATH)|' \
		packaging/zonetop.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/zonetop.pc'
	for page in $(MAN_PAGES); do \
		install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man$${page##*.}" $$page || exit; done
	for page in $(MACRO_PAGES); do ln -sf zonetop.3 "$(DESTDIR)$(MANDIR)/man3/$$page" || exit; done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/zonetop' '$(DESTDIR)$(INCLUDEDIR)/zonetop.h'
	rm -rf '$(DESTDIR)$(LIBDIR)/zonetop' '$(DESTDIR)$(INCLUDEDIR)/zonetop'
	for file in $(SONAME) libzonetop.so libzonetop.a pkgconfig/zonetop.pc; do \
		rm -f "$(DESTDIR)$(LIBDIR)/$$file"; done
	for page in $(notdir $(MAN_PAGES)) $(MACRO_PAGES); do \
		rm -f "$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page"; done

DIST_NAME := zonetop-$(VERSION)-linux-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || :)))
DIST_ROOT := $(BUILD)/dist/$(DIST_NAME)
DIST_SHARE := $(DIST_ROOT)/share/zonetop
DIST_BUNDLE_PREFIX := zonetop-

dist: $(GPU_PROGRAMS)
	@command -v patchelf >/dev/null || { echo "make dist needs patchelf" >&2; exit 1; }
	rm -rf $(DIST_ROOT)
	$(MAKE) install BUILD=$(BUILD)/dist/build BUNDLE_PREFIX=$(DIST_BUNDLE_PREFIX) DESTDIR=$(DIST_ROOT) \
		PREFIX= BINDIR=/bin LIBDIR=/lib INCLUDEDIR=/include MANDIR=/share/man \
		PC_LIBDIR='$$$${pcfiledir}/..' PC_INCLUDEDIR='$$$${pcfiledir}/../../include'
	packaging/bundle-libraries $(DIST_ROOT) $(DIST_BUNDLE_PREFIX) '$(CC)'
	install -D -m 644 -t $(DIST_SHARE)/examples $(wildcard examples/*.*)
	install -D -m 644 -t $(DIST_SHARE)/examples/vulkan $(wildcard examples/vulkan/*)
	install -D -t $(DIST_SHARE)/tests/gpu $(wildcard tests/gpu/*.py) tests/gpu/nvml_layout.c gpu/nvml/library.h $(GPU_PROGRAMS)
	install -D -m 644 -t $(DIST_ROOT)/share/doc/zonetop/docs $(wildcard docs/*)
	install -m 644 -t $(DIST_ROOT)/share/doc/zonetop README.md CHANGELOG.md
	install -m 644 packaging/dist.mk $(DIST_ROOT)/Makefile
	tar -C $(BUILD)/dist --owner=0 --group=0 -czf $(BUILD)/$(DIST_NAME).tar.gz $(DIST_NAME)
	@echo "Wrote $(BUILD)/$(DIST_NAME).tar.gz"
