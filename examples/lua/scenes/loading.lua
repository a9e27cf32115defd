-- It fades in over the old scene, and holds the load while it fades out over the new one.

local ui = require("ui")

---@class Loading: Scene
local Loading = { assets = { spark = "assets/spark.png" } }

function Loading:init()
    self.opacity = 0
end

-- It may follow another load, whose fade is still running.
function Loading:onLoadStarted()
    Tween.cancelAll()
    Tween.to(self, SceneManager.loadingDelay, { opacity = 1 })
end

function Loading:onSceneLoaded()
    -- The new scene runs beneath the fade.
    SceneManager.holdLoading({ running = true })
    Tween.cancelAll()
    Tween.to(self, 0.4, { opacity = 0 }, { delay = 0.2, onComplete = SceneManager.releaseLoading })
end

---@param canvas Canvas
function Loading:onDraw(canvas)
    local status = SceneManager.getLoadStatus()
    if not status then
        return
    end
    canvas:setOpacity(self.opacity)
    canvas:fill(ui.night)
    canvas:fit(ui.width, ui.height)
    canvas:text(status.scene, ui.width / 2, 240, { size = 36, color = ui.ink, anchor = "center" })
    canvas:rect(280, 296, 400, 8, "#ffffff30", { rounded = 4 })
    canvas:rect(280, 296, 400 * status.eased, 8, ui.gold, { rounded = 4 })
    local turn = { scale = 0.3, anchor = "center", rotation = 2 * Engine.time }
    canvas:sprite(self.assets.spark, 280 + 400 * status.eased, 300, turn)
end

return Loading
