# The words that fragments use. tests/README.md explains them, and the settings that go with them.

empty :=
space := $(empty) $(empty)
comma := ,
define newline


endef

# Text as one shell word.
quote = '$(subst ','\'',$1)'

# $(call config,NAME): a configuration. Join several with +, as in clang+O0+lto.
config = $(eval CONFIGS += $1)

# $(call program,NAME,SOURCES): a program that links with the heap and the board.
program = $(eval PROGRAMS += $1)$(eval $1.sources += $2)

# $(call image,PROGRAM,BOARD[,CONFIG]): the path of a linked program. Make knows how to build it.
image = $(BUILD)/$(call folder,$2,$3)/$1.elf
folder = $1$(addprefix +,$(filter-out default,$2))

# $(call run,BOARD,IMAGE): the command that runs an image, with the UART on standard I/O.
run = $(if $($1.qemu),$($1.qemu) $(QEMU_FLAGS) -kernel )$2

# $(call test,PROGRAM,BOARDS[,CONFIGS]): runs the program on each board in each configuration.
test = $(eval $1.uses += check)$(foreach b,$2,$(foreach c,$(or $3,default),$(eval \
    TESTS += $1@$(call folder,$b,$c))))

# $(call script,NAME,COMMAND[,PREREQUISITES]): a test that is a shell command.
script = $(eval TESTS += $1)$(eval $1.command := $$2)$(eval $1.needs += $3)

# $(call goal,NAME,TEXT): a phony target, and its line in `make help`.
goal = $(eval .PHONY: $1)$(eval GOALS += $1)$(eval $1.help := $$2)

# $(call suite,NAME,TEXT): a goal that runs the tests whose `.suite` is NAME.
suite = $(call goal,$1,$2)$(eval SUITES += $1)
