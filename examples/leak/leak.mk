$(call program,leak,examples/leak/leak.c)

leak_image := $(call image,leak,mps2-an385)

$(call goal,report,run an example that leaks$(comma) and write $(BUILD)/report.html)
report.packages := gdb-multiarch
report: $(leak_image)
	@$(call run,mps2-an385,$<) </dev/null >$(BUILD)/leak.log
	@grep -v '^@snug' $(BUILD)/leak.log
	@python3 tools/snug_report.py $(BUILD)/leak.log --elf $< --gdb $(GDB) -o $(BUILD)/report.html
