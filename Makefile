# make             build $(BUILD)/stepcount; V=1 shows the commands
# make CAPSTONE=P  the same with the Capstone under prefix P, which later makes keep to
# make deps        install the Debian or Ubuntu packages that are missing
# make demo        trace an example and draw its charts
# make examples    build examples/ into $(BUILD)/examples
# make test        run the tests; TESTS=... names some, and tests/run has more settings
# make test-random compare the engines on many random programs; SEEDS=... names some: '7 20-29'
# make stress      repeat the tests of threads and signals under load; REPEATS=... times (20)
# make fuzz        fuzz the MI parser with Clang's libFuzzer, for FUZZ_SECONDS=... (60)
# make bench       measure speed and memory; BENCHMARKS=... names some
# make lint        check with clang-format, clang-tidy and shellcheck; `make format` lays out the C
# make cross-check compile what depends on the host for AArch64, with gcc-aarch64-linux-gnu
# make install     copy to $(DESTDIR)$(PREFIX); `make uninstall` undoes that
# make deb         pack $(BUILD)/stepcount_VERSION_ARCH.deb; `make dist` packs the sources

VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
# Apart from CFLAGS, since a sanitizer meant for stepcount would change what the examples count.
EXAMPLE_CFLAGS ?= -O2 -g

# Linked statically: a search path would bring in the other libraries of that prefix too.
CAPSTONE ?= $(file <$(BUILD)/capstone-prefix)
CAPSTONE_ARCHIVE := $(CAPSTONE:%=%/lib/libcapstone.a)

PACKAGES := glib-2.0 gio-2.0 jansson libdw libelf libzstd $(if $(CAPSTONE),,capstone)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
            -Wvla -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough \
            -Wno-unused-parameter -Wno-missing-field-initializers
# Expanded on use, so that `make deps demo` sees the packages that `deps` has just installed.
PROJECT_FLAGS = -std=gnu11 -fsigned-char -D_GNU_SOURCE -DSTEPCOUNT_VERSION='"$(VERSION)"' \
                -I. -I$(BUILD) $(WARNINGS) $(CAPSTONE:%=-isystem %/include/capstone) \
                $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBRARIES = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) $(CAPSTONE_ARCHIVE) \
            -lZydis -liberty -lm

# The sources that only one kind of host takes. Before `deps`, there may be no compiler to ask.
HOST := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
ONLY_aarch64 := driver/gdb/linux/aarch64.c driver/engine/fast/unavailable.c
ONLY_x86_64 := driver/gdb/linux/x86_64.c \
               $(filter-out $(ONLY_aarch64),$(shell find driver/engine/fast -name '*.[cS]'))
FOREIGN := $(filter-out $(ONLY_$(HOST)),$(ONLY_x86_64) $(ONLY_aarch64))

sources = $(filter-out $(FOREIGN),$(sort $(shell find $1 -name '*.[cS]')))
objects = $(patsubst %,$(BUILD)/%.o,$(basename $(call sources,$1)))
OBJECTS := $(call objects,mi reports driver)
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

# Prints "compile FILE" in place of a command of 500 characters, unless V=1 or -s is given.
brief = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@echo $1 $@;)

all: $(BUILD)/stepcount

deps:
	@scripts/install-deps

# All compiling waits for this, and this for `deps` if that was asked for.
check-libraries: $(filter deps,$(MAKECMDGOALS))
	@test -n "$(ONLY_$(HOST))" || \
	    { echo "stepcount runs on x86-64 and AArch64, and $(CC) builds for '$(HOST)'." >&2; exit 1; }
	@pkg-config --print-errors --exists $(PACKAGES) 'glib-2.0 >= 2.70' && \
	    $(CC) $(CPPFLAGS) -E -include Zydis/Zydis.h -include libiberty/demangle.h \
	        -x c /dev/null >/dev/null || \
	    { echo "A library or tool that stepcount needs is missing: run 'make deps'." >&2; exit 1; }

$(BUILD)/stepcount: $(OBJECTS)
	$(call brief,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	$(call brief,compile)$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.S | check-libraries
	@mkdir -p $(@D)
	$(call brief,compile)$(CC) -I. -MMD -MP -c -o $@ $<

# This code is copied into the traced program, so nothing may be added to it or left outside it.
$(BUILD)/driver/engine/fast/runtime/runtime.o: override CFLAGS = -O2 -g -ffreestanding -fno-jump-tables \
        -fno-stack-protector -fcf-protection=none -mgeneral-regs-only -fno-tree-vectorize

# Rewritten only when the choice changes, so that what includes Capstone is then compiled again.
$(call objects,driver/decode tests/unit/decode): $(BUILD)/capstone-prefix
$(BUILD)/capstone-prefix: check-libraries
	@test -z "$(CAPSTONE)" -o -f "$(CAPSTONE_ARCHIVE)" || \
	    { echo "CAPSTONE names a prefix with no $(CAPSTONE_ARCHIVE)." >&2; exit 1; }
	@mkdir -p $(@D)
	@echo "$(abspath $(CAPSTONE))" | cmp -s - $@ || echo "$(abspath $(CAPSTONE))" >$@

$(BUILD)/reports/models/builtin.o: $(wildcard reports/models/*.model)
$(BUILD)/reports/formats/html.o: reports/formats/html.css $(wildcard reports/formats/*.js)

# The names of this machine's system calls, and of those that the newer architectures share.
SYSTEM_CALLS := $(BUILD)/host_calls.inc $(BUILD)/generic_calls.inc
$(BUILD)/driver/analysis/system_calls/system_call_names.o: $(SYSTEM_CALLS)
$(BUILD)/host_calls.inc: KERNEL_HEADER = -include sys/syscall.h
$(BUILD)/generic_calls.inc: KERNEL_HEADER = -include asm-generic/unistd.h -D__SYSCALL_COMPAT \
        $(addprefix -D__ARCH_WANT_,MEMFD_SECRET NEW_STAT RENAMEAT SET_GET_RLIMIT SYS_CLONE3)
$(SYSTEM_CALLS): | check-libraries
	@mkdir -p $(@D)
	$(call brief,generate)$(CC) -E -dM $(KERNEL_HEADER) -x c /dev/null | \
	    sed -En -e '/(NR_syscalls|specific_syscall) /d; s/_fstatat /_newfstatat /' \
	        -e 's/^#define __NR(3264)?_([a-z0-9_]+) ([0-9]+)$$/[\3] = "\2",/p' | sort >$@

# The libraries' headers are the same for both hosts, so this machine's will do.
cross-check:
	@$(MAKE) --no-print-directory CC=aarch64-linux-gnu-gcc BUILD=$(BUILD)/aarch64 CAPSTONE= \
	    CPPFLAGS='-idirafter /usr/include' CFLAGS='-O0 -Werror' host-objects
host-objects: $(call objects,mi driver/cli driver/engine driver/tracer driver/gdb) \
              $(BUILD)/driver/analysis/system_calls/system_call_names.o

examples: $(EXAMPLES)
$(EXAMPLES): $(BUILD)/%: %.c | check-libraries
	@mkdir -p $(@D)
	$(CC) -Wall -Wextra $(EXAMPLE_CFLAGS) -o $@ $< -lm

demo: all examples
	$(BUILD)/stepcount --func fir -o $(BUILD)/fir.json --plot $(BUILD)/charts $(BUILD)/examples/fir
	@echo
	@echo "The charts are in $(BUILD)/charts. Next, try:"
	@echo "    $(BUILD)/stepcount report $(BUILD)/fir.json --annotate"

# tests/unit/MODULE/test_*.c are programs; the other files there are their helpers. Each links only
# the folders that its module may use, which keeps the dependencies pointing one way.
define unit_tests
UNIT_$1 := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/$1/test_*.c))
UNIT_TESTS += $$(UNIT_$1)
unit-$1: $$(UNIT_$1)
$$(UNIT_$1): %: %.o $(call objects,$2) \
        $(filter-out $(BUILD)/tests/unit/$1/test_%,$(call objects,tests/unit/$1))
	$$(call brief,link)$$(CC) $$(CFLAGS) $$(LDFLAGS) -o $$@ $$^ $$(LIBRARIES) -lcmocka
endef
RECORDING := driver/analysis driver/objects driver/typeinfer driver/record driver/program/code.c \
             driver/program/capture_plan.c driver/program/inlining
$(eval $(call unit_tests,mi,mi))
$(eval $(call unit_tests,decode,driver/decode))
$(eval $(call unit_tests,symbols,driver/symbols driver/util))
$(eval $(call unit_tests,typeinfer,driver/typeinfer driver/program/code.c driver/program/inlining \
                                    driver/program/capture_plan.c driver/decode driver/symbols \
                                    driver/util))
$(eval $(call unit_tests,reports,reports))
$(eval $(call unit_tests,analysis,$(RECORDING) driver/decode driver/symbols driver/util \
                                   reports/profile))
$(eval $(call unit_tests,gdb,driver/gdb/linux/seccomp.c driver/gdb/linux/procfs.c))
$(eval $(call unit_tests,cpu,driver/qemu driver/cpu driver/gdb driver/decode driver/symbols \
                              driver/util mi))
# These tests run x86-64 code. Those of the tracer have a fake in place of mi/session.c.
ifeq ($(HOST),x86_64)
TRACING := driver/tracer driver/qemu driver/cpu driver/gdb driver/program driver/decode driver/symbols driver/util
$(eval $(call unit_tests,tracer,$(TRACING) driver/engine/step mi/environment.c mi/parser.c))
$(eval $(call unit_tests,engine,$(TRACING) driver/engine mi))
endif

test-programs: all examples $(UNIT_TESTS)
test: test-programs
	@BUILD=$(BUILD) tests/run $(TESTS)

test-random: all
	@BUILD=$(BUILD) SEEDS='$(or $(SEEDS),1-300)' TIME_LIMIT=0 tests/run tests/e2e/random.bats

stress: all
	@BUILD=$(BUILD) tests/stress $(TESTS)
	@$(if $(TESTS),,BUILD=$(BUILD) ATTACH_ROUNDS=100 REPEATS=1 tests/stress tests/e2e/attaching.bats)

FUZZ_SECONDS ?= 60
fuzz: | check-libraries
	@mkdir -p $(BUILD)/fuzz/corpus
	clang $(PROJECT_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	    -o $(BUILD)/fuzz/mi_parser tests/fuzz/mi_parser.c mi/parser.c $(shell pkg-config --libs glib-2.0)
	G_SLICE=always-malloc $(BUILD)/fuzz/mi_parser -max_total_time=$(FUZZ_SECONDS) -timeout=5 \
	    -dict=tests/fuzz/mi_parser.dict -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus

bench: all examples
	@BUILD=$(BUILD) tests/bench/run $(BENCHMARKS)

SOURCES = $(sort $(shell find mi driver reports examples tests -name '*.[ch]' -o -name '*.cpp'))
SCRIPTS = .ci/run tests/run tests/stress tests/bench/run $(wildcard scripts/*) \
          packaging/make-deb packaging/completion.bash $(wildcard examples/*.sh examples/*/*.sh) \
          $(sort $(shell find tests -name '*.bash' -o -name '*.bats' -o -name '*.sh'))

# The programs that tests trace are odd on purpose.
TIDY := $(addprefix tidy/,$(filter-out tests/programs/% $(FOREIGN),$(filter %.c,$(SOURCES))))

lint: lint-layout lint-scripts $(TIDY)
lint-layout:
	@clang-format --dry-run --Werror $(SOURCES)
lint-scripts:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)
$(TIDY): tidy/%: $(SYSTEM_CALLS)
	@clang-tidy --quiet $(TIDY_OPTIONS) $* -- $(PROJECT_FLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics
# The static analyser is slow on tests, and does not know that a failed assertion ends one.
tidy/tests/%: TIDY_OPTIONS = '--checks=-clang-analyzer-*'
tidy/examples/%: TIDY_FLAGS = -Wno-missing-prototypes

format:
	@clang-format -i $(SOURCES)

INSTALLED_PROGRAM = $(DESTDIR)$(PREFIX)/bin/stepcount
INSTALLED_PAGE = $(DESTDIR)$(PREFIX)/share/man/man1/stepcount.1
INSTALLED_COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/stepcount
MANUAL_FOLDER = $(PREFIX)/share/doc/stepcount
INSTALLED_MANUAL = $(DESTDIR)$(MANUAL_FOLDER)

# The manual keeps its layout, so that its links and pictures work. Nothing is written to $(BUILD),
# where `sudo make install` would leave it to root.
install: all
	install -D $(BUILD)/stepcount "$(INSTALLED_PROGRAM)"
	install -D -m 644 packaging/completion.bash "$(INSTALLED_COMPLETION)"
	install -D -m 644 packaging/stepcount.1 "$(INSTALLED_PAGE)"
	sed -i -e 's|@VERSION@|$(VERSION)|' -e "s|@MANUAL@|$(MANUAL_FOLDER)|" "$(INSTALLED_PAGE)"
	find README.md CHANGELOG.md LICENSE docs examples -type f ! -name '*~' \
	    \( -perm -u=x -exec install -D {} "$(INSTALLED_MANUAL)/{}" \; \
	    -o -exec install -D -m 644 {} "$(INSTALLED_MANUAL)/{}" \; \)

uninstall:
	rm -rf "$(INSTALLED_PROGRAM)" "$(INSTALLED_PAGE)" "$(INSTALLED_COMPLETION)" "$(INSTALLED_MANUAL)"

deb: all
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent install DESTDIR=$(BUILD)/deb PREFIX=/usr
	@packaging/make-deb $(VERSION) $(BUILD)/deb $(BUILD)

DISTRIBUTED = .ci .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md \
              docs driver examples mi packaging reports scripts tests
TARBALL = $(BUILD)/stepcount-$(VERSION).tar.gz
dist:
	@mkdir -p $(BUILD)
	@tar --create --gzip --file=$(TARBALL) --transform='s,^,stepcount-$(VERSION)/,S' --sort=name \
	    --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w --exclude-backups $(DISTRIBUTED)
	@echo "Made $(abspath $(TARBALL))"

flags:
	@echo $(subst ",\",$(subst ',,$(PROJECT_FLAGS)))

clean:
	rm -rf $(BUILD)

.PHONY: all deps check-libraries examples demo test-programs test test-random bench lint lint-layout \
        lint-scripts $(TIDY) format install uninstall deb dist flags clean cross-check host-objects
.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/tests/unit/*/*.d)
