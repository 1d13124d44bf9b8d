$(call program,leak,examples/leak/leak.c)
