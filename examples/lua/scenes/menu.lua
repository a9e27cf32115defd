local ui = require("ui")

---@class Menu: Scene, List
local Menu = {
    assets = {
        title = "assets/title.png",
        wind = { path = "assets/forest/ambience.wav", type = "music" },
    },
}

local function play()
    SceneManager.loadScene("Forest")
end

---@param args? { sparks: integer }
function Menu:init(args)
    self.caption = args and ("You brought %d sparks home"):format(args.sparks) or "Arrows walk. Esc pauses."
    self.choices = { { label = "Play", act = play }, { label = "Quit", act = Engine.quit } }
    self.selected = 1
    Audio.playMusic(self.assets.wind)
    SceneManager.preloadScene("Forest")

    -- With nobody at the keys, the game plays itself once.
    if Engine.headless then
        print(self.caption)
        Task.after(1, args and Engine.quit or play)
    end
end

function Menu:onUpdate()
    ui.updateList(self)
end

---@param canvas Canvas
function Menu:onDraw(canvas)
    canvas:fit(ui.width, ui.height)
    canvas:sprite(self.assets.title, 0, 0, { width = ui.width })
    canvas:text("Sparks", ui.width / 2, 130, { size = 84, color = ui.ink, anchor = "center" })
    canvas:text(self.caption, ui.width / 2, 200, { size = 20, color = ui.ink, anchor = "center" })
    ui.drawList(canvas, self, 270)
end

return Menu
