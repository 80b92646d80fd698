add_program(python-embeds python/embeds.c WITH gcc -O2 -g -pthread LIBRARIES -ldl)
add_program(python-late python/late.c WITH gcc -O2 -g LIBRARIES -ldl)
add_program(python-stranger python/stranger.c WITH gcc -O2 -g -rdynamic)
