$(call program,shadow,examples/shadow/main.c examples/shadow/json.c)
