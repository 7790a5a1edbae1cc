target_sources(plait PRIVATE launch_facts.cpp print_buffer.cpp)
