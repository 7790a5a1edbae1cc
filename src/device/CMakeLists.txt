target_sources(plait PRIVATE image.cpp launch_facts.cpp print_buffer.cpp)
