# A folder depends only on those before it. The one exception is that a
# dialect's Transforms may use Analysis. test/Docs/layers.py checks this.
add_subdirectory(Support)
add_subdirectory(Target)
add_subdirectory(Dialect)
add_subdirectory(Analysis)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(Emulator)
add_subdirectory(Runtime)
add_subdirectory(CAPI)
add_subdirectory(Tools)
