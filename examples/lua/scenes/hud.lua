-- A layer over both levels.

local ui = require("ui")

---@class Hud: Scene
local Hud = { assets = { spark = "assets/spark.png", chime = "assets/spark.wav" } }

function Hud:init()
    self.sparks, self.swell = 0, 1
end

function Hud:addSpark()
    self.sparks, self.swell = self.sparks + 1, 1.8
    Tween.to(self, 0.4, { swell = 1 })
    Audio.play(self.assets.chime)
end

---@param canvas Canvas
function Hud:onDraw(canvas)
    canvas:rect(16, 16, 96, 44, "#181630c0", { rounded = 22 })
    canvas:sprite(self.assets.spark, 42, 38, { width = 52 * self.swell, anchor = "center" })
    canvas:text(self.sparks, 82, 38, { color = ui.ink, anchor = "center" })
end

return Hud
