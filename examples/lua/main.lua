-- A small game: `greenroom run examples/lua`. Save any of its scripts while it runs to see the change.

Input.bind("left", { "Left", "A", "Pad.Left" })
Input.bind("right", { "Right", "D", "Pad.Right" })
Input.bind("up", { "Up", "W", "Pad.Up" })
Input.bind("down", { "Down", "S", "Pad.Down" })
Input.bind("confirm", { "Enter", "Space", "Pad.South" })
Input.bind("pause", { "Escape", "Pad.Start" })

-- The HUD stays from one level to the next, with its count. The pause menu is loaded with each level.
local level = { layers = { "Hud" }, ready = { "Pause" } }

SceneManager.registerScene(1, "Menu", require("scenes.menu"))
SceneManager.registerScene(2, "Forest", require("scenes.forest"), level)
SceneManager.registerScene(3, "Summit", require("scenes.summit"), level)
SceneManager.registerScene(4, "Hud", require("scenes.hud"))
SceneManager.registerScene(5, "Pause", require("scenes.pause"), { showsBelow = true })
SceneManager.registerScene(6, "Loading", require("scenes.loading"))

SceneManager.setLoadingScene("Loading")
-- Time for the screen to fade in before the old scene freezes.
SceneManager.loadingDelay = 0.25
SceneManager.loadScene("Menu")
