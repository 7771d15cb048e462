VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

PACKAGES := glib-2.0 gio-2.0 jansson libdw libelf capstone
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
            -Wvla -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough \
            -Wno-unused-parameter -Wno-missing-field-initializers
# Expanded on use, so that `make deps demo` sees the packages that `deps` has just installed.
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -DSTEPCOUNT_VERSION='"$(VERSION)"' -I. -I$(BUILD) \
                $(WARNINGS) \
                $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBRARIES = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lZydis -lstdc++ -lm

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(foreach d,$1,$d/*.c $d/*/*.c)))
OBJECTS := $(call objects,mi reports $(wildcard driver/*))

all: $(BUILD)/stepcount

$(BUILD)/stepcount: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/driver/analysis/system_calls.o: $(BUILD)/system_call_names.inc
$(BUILD)/system_call_names.inc:
	@mkdir -p $(@D)
	$(CC) -E -dM -include sys/syscall.h -x c /dev/null | \
	    sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' | sort >$@

# tests/unit/MODULE/test_*.c are programs; the other files there are their helpers. Each links only
# the folders that its module may use, which keeps the dependencies pointing one way.
define unit_tests
UNIT_$1 := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/$1/test_*.c))
UNIT_TESTS += $$(UNIT_$1)
unit-$1: $$(UNIT_$1)
$$(UNIT_$1): %: %.o $(call objects,$2) \
        $(filter-out $(BUILD)/tests/unit/$1/test_%,$(call objects,tests/unit/$1))
	$$(CC) $$(CFLAGS) $$(LDFLAGS) -o $$@ $$^ $$(LIBRARIES) -lcmocka
endef
$(eval $(call unit_tests,mi,mi))
$(eval $(call unit_tests,decode,driver/decode))
$(eval $(call unit_tests,symbols,driver/symbols))
$(eval $(call unit_tests,reports,reports))
$(eval $(call unit_tests,analysis,driver/analysis driver/events driver/decode driver/symbols reports))

flags:
	@echo $(subst ",\",$(subst ',,$(PROJECT_FLAGS)))

clean:
	rm -rf $(BUILD)

.PHONY: all flags clean
-include $(OBJECTS:.o=.d) $(wildcard $(BUILD)/tests/unit/*/*.d)
