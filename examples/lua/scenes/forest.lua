-- A level in 2D. Its door preloads the next level while the hero is near.

local ui = require("ui")

local LENGTH, GROUND, DOOR, SPEED = 1600, 460, 1480, 420

---@class Forest: Scene
local Forest = {
    assets = {
        backdrop = { "assets/forest/sky.png", "assets/forest/far.png", "assets/forest/near.png" },
        hero = "assets/hero.png",
        door = "assets/door.png",
        spark = "assets/spark.png",
        creak = "assets/door.wav",
    },
}

function Forest:init()
    self.x, self.facesLeft = 120, false
    self.sparks = { 420, 700, 980, 1240 }
    SceneManager.addExit({ scene = "Summit", at = { DOOR, GROUND }, radius = 500 })
end

---@param dt number
function Forest:onUpdate(dt)
    local direction = Engine.headless and 1 or Input.axis("left", "right")
    self.x = math.max(60, math.min(DOOR, self.x + direction * SPEED * dt))
    if direction ~= 0 then
        self.facesLeft = direction < 0
    end
    SceneManager.setPlayerPosition(self.x, GROUND)

    if self.sparks[1] and self.x > self.sparks[1] - 30 then
        table.remove(self.sparks, 1)
        SceneManager.getScenePtr("Hud"):addSpark()
    end
    if self.x >= DOOR and not SceneManager.loading then
        Audio.play(self.assets.creak, { unowned = true })
        SceneManager.loadScene("Summit")
    elseif Input.pressed("pause") then
        SceneManager.pushScene("Pause")
    end
end

---@param canvas Canvas
function Forest:onDraw(canvas)
    canvas:fit(ui.width, ui.height)
    local scrolled = math.max(0, math.min(LENGTH - ui.width, self.x - ui.width / 2))
    -- A narrower picture has less far to scroll, and so seems more distant.
    for _, picture in ipairs(self.assets.backdrop) do
        ---@cast picture any
        local x = -scrolled * (picture.width / 4 - ui.width) / (LENGTH - ui.width)
        canvas:sprite(picture, x, ui.height, { scale = 0.25, anchor = "bottomLeft" })
    end

    canvas:centerOn(scrolled + ui.width / 2, ui.height / 2)
    canvas:sprite(self.assets.door, DOOR, GROUND, { scale = 0.25, anchor = "bottom" })
    local ready = SceneManager.getPreloadProgress("Summit")
    if ready > 0 then
        local sign = ("Summit %d%%"):format(math.floor(ready * 100))
        canvas:text(sign, DOOR, GROUND - 140, { size = 18, color = ui.ink, anchor = "bottom" })
    end
    for _, x in ipairs(self.sparks) do
        local y = GROUND - 40 + 6 * math.sin(3 * Engine.time + x)
        canvas:sprite(self.assets.spark, x, y, { scale = 0.25, anchor = "center" })
    end
    canvas:sprite(self.assets.hero, self.x, GROUND, { scale = 0.25, anchor = "center", mirrored = self.facesLeft })
end

return Forest
