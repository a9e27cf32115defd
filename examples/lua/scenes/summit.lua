-- A level in 3D. A manifest lists its assets, and a task plays its ending.

local RADIUS, SPEED, SPARK_Z = 8, 5, -3

---@class Summit: Scene
local Summit = { assets = { level = "assets/peak/summit.toml" } }

function Summit:init()
    self.x, self.z, self.yaw = 0, 6, math.pi
    self.spark = { y = 1, scale = 2 }
    self.hasWon = false

    Task.spawn(function()
        Task.waitUntil(function()
            return self.x ^ 2 + (self.z - SPARK_Z) ^ 2 < 1
        end)
        self.hasWon = true
        local hud = SceneManager.getScenePtr("Hud")
        hud:addSpark()
        Task.waitFor(Tween.to(self.spark, 1.2, { y = 5, scale = 0 }, { easing = "inQuad" }))
        SceneManager.loadScene("Menu", { sparks = hud.sparks }, { transition = "iris", screen = "" })
    end)
end

---@param dt number
function Summit:onUpdate(dt)
    local dx, dz = Input.axis("left", "right"), Engine.headless and -1 or Input.axis("up", "down")
    if (dx ~= 0 or dz ~= 0) and not self.hasWon then
        self.yaw = math.atan(dx, dz)
        local x, z = self.x + math.sin(self.yaw) * SPEED * dt, self.z + math.cos(self.yaw) * SPEED * dt
        if x ^ 2 + z ^ 2 < RADIUS ^ 2 then
            self.x, self.z = x, z
        end
    end
    if Input.pressed("pause") then
        SceneManager.pushScene("Pause")
    end
end

---@param canvas Canvas
function Summit:onDraw(canvas)
    local level = self.assets.level --[[@as Asset]]
    canvas:setCamera({ self.x, 4.5, self.z + 9 }, { self.x, 1.5, self.z })
    canvas:sky(level:get("sky.png"))
    canvas:model(level:get("island.glb"), 0, 0, 0)
    canvas:model(level:get("hero.glb"), self.x, 0, self.z, { yaw = self.yaw })
    canvas:model(level:get("spark.glb"), 0, self.spark.y, SPARK_Z, { scale = self.spark.scale, yaw = Engine.time })
end

return Summit
