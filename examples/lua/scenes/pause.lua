local ui = require("ui")

---@class Pause: Scene, List
local Pause = {}

local function leave()
    SceneManager.loadScene("Menu")
end

function Pause:init()
    self.choices = { { label = "Resume", act = SceneManager.popScene }, { label = "Menu", act = leave } }
    self.selected = 1
end

function Pause:onUpdate()
    if Input.pressed("pause") then
        SceneManager.popScene()
    else
        ui.updateList(self)
    end
end

---@param canvas Canvas
function Pause:onDraw(canvas)
    canvas:fill("#18163090")
    canvas:fit(ui.width, ui.height)
    canvas:text("Paused", ui.width / 2, 170, { size = 48, color = ui.ink, anchor = "center" })
    ui.drawList(canvas, self, 240)
end

return Pause
