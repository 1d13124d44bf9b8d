# Snug's build. `make help` lists the targets, and tests/README.md shows how to add to them.

BOARD ?= mps2-an385
CONFIG :=
PROGRAM := gateway
BUILD ?= build
override BUILD := $(patsubst ./%,%,$(BUILD:/=))

MAKEFLAGS += --no-builtin-rules --no-builtin-variables --no-print-directory
# Several goals run in the order given. One goal uses every core.
ifeq ($(MAKELEVEL)$(word 2,$(filter-out setup,$(MAKECMDGOALS))),0)
MAKEFLAGS += -j$(or $(JOBS),$(shell nproc))
endif
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

include tools/make/vocabulary.mk
include tools/make/configurations.mk
include gc/flags.mk
include arch/ports.mk arch/boards/boards.mk
include tools/make/goals.mk tools/make/firmware.mk tools/make/dist.mk
include $(sort $(wildcard kernel/*.mk examples/*/*.mk)) $(sort $(wildcard tests/*/*.mk tools/*.mk))
include tools/make/compile.mk
include tools/make/test.mk
