# After this line of the input, this much time passes.
2: 59s
3: 5m
