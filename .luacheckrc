std = "lua54"
-- These are tables with properties that scripts write.
globals = { "Assets", "Audio", "Engine", "Input", "Regions", "SceneManager", "Task", "Tween" }
-- A hook needn't use `self`.
self = false
-- Its functions have no bodies, and its classes are never used.
files["lua/greenroom.lua"] = { unused = false, unused_args = false }
-- It shares these with the tests.
files["tests/runtime/lua/rig.lua"] = { globals = { "M", "answer", "failure", "probe", "takeOrder", "this" } }
