target_sources(plait_compiler PRIVATE
  analysis/control_flow.cpp analysis/divergence.cpp analysis/overlap.cpp analysis/shape.cpp analysis/walks.cpp
  vectorizer/addresses.cpp vectorizer/agreement.cpp vectorizer/branching.cpp vectorizer/lane_values.cpp
  vectorizer/linearizer.cpp vectorizer/mask.cpp vectorizer/serialize.cpp vectorizer/vectorize.cpp
  vectorizer/wide_types.cpp vectorizer/widen.cpp vectorizer/widen_arithmetic.cpp
  vectorizer/widen_memory.cpp vectorizer/widen_sub_group.cpp vectorizer/widen_walk.cpp
  vectorizer/window.cpp
  adjacent_accesses.cpp crossings.cpp deferred_atomics.cpp idle_rows.cpp item_function.cpp
  item_memory.cpp legalize.cpp loaded_object.cpp
  native_kernel.cpp object_files.cpp outlining.cpp pipeline.cpp planning.cpp regions.cpp shipped_code.cpp
  streamed_stores.cpp target.cpp tile_loop.cpp)
