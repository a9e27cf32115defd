std = "lua54"
include_files = { "benches/**/*.lua", "examples/**/*.lua", "lua/*.lua", "src/**/*.lua" }
-- These are tables with properties that scripts write.
globals = { "Assets", "Audio", "Engine", "Input", "Regions", "SceneManager", "Task", "Tween" }
-- A hook needn't use `self`.
self = false
-- Its functions have no bodies, and its classes are never used.
files["lua/greenroom.lua"] = { unused = false, unused_args = false }
