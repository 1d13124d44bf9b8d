$(call program,first,examples/first/main.c)
first.expect := 100000 readings, \d+ collections
$(call test,first,mps2-an385 host64)
