# The headers for source written for Tracy. They are installed in Tracy's own layout, so that every
# spelling of an #include is found, and under zonetop/, so that a real Tracy is never hidden.

.PHONY: install-tracy uninstall-tracy lint-tracy

install: install-tracy
install-tracy:
	for folder in tracy client common; do \
		install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/zonetop/compat/tracy/$$folder" compat/include/$$folder/* || exit; done
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	sed -e 's|@INCLUDEDIR@|$(PC_INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		compat/zonetop-tracy.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/zonetop-tracy.pc'

uninstall: uninstall-tracy
uninstall-tracy:
	rm -f '$(DESTDIR)$(LIBDIR)/pkgconfig/zonetop-tracy.pc'

tidy/tests/programs/tracy_%: OWN_FLAGS += -DTRACY_ENABLE -Icompat/include

lint: lint-tracy
lint-tracy:
	@packaging/install-packages lint
	clang-format --dry-run --Werror $(call sources,'*.[ch]pp')
