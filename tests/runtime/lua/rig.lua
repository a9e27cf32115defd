-- Lets a test run Lua in the game, and has scenes that print what happens to them.

local function obey(name)
    local order = takeOrder(name)
    if order then
        local results = table.pack(assert(load(order, "@order.lua"))())
        for index = 1, results.n do
            results[index] = tostring(results[index])
        end
        answer(table.concat(results, " "))
    end
end

Task.spawn(function()
    while true do
        obey("game")
        Task.wait()
    end
end)

M = SceneManager

function probe(name, assets, options)
    local scene = { assets = assets, steps = 0 }
    function scene:init(args)
        self.args = args
        print("init " .. name)
    end
    function scene:onUpdate()
        self.steps = self.steps + 1
        this = self
        obey(name)
    end
    for hook, word in pairs({ onExit = "exit", onPause = "pause", onResume = "resume" }) do
        scene[hook] = function()
            print(word .. " " .. name)
        end
    end
    M.registerScene(M.sceneCount + 1, name, scene, options)
    return scene
end

function failure(act, ...)
    local succeeded, message = pcall(act, ...)
    assert(not succeeded, "it did not fail")
    return message
end
