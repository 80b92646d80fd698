add_library(channel STATIC receiver.c sender.c)
# The sender goes into agents, which export only their entry points.
set_target_properties(channel PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
