-- Runs before any script. It takes away what a mod must not have, closes the gaps in which Lua runs no
-- hook and so no watchdog, and has the functions that yield, which Rust can't.

---@class (exact) greenroom.PreludeHost
---@field checkTime fun() Fails once the time limit is reached.
---@field isStopping fun(): boolean Whether it has been.
---@field describe fun(error: userdata): any The message of an error from Rust.

---@type greenroom.PreludeHost
local host = ...
local error, rawget, type = error, rawget, type
local stock = {
    close = coroutine.close,
    create = coroutine.create,
    load = load,
    pcall = pcall,
    running = coroutine.running,
    setmetatable = setmetatable,
    wrap = coroutine.wrap,
    xpcall = xpcall,
    yield = coroutine.yield,
}
---@type table<string, any>
local globals = _ENV
---@type table<thread, true>
local tasks = setmetatable({}, { __mode = "k" })

globals.dofile, globals.loadfile, globals.string.dump = nil, nil, nil
globals.os = { clock = os.clock, date = os.date, difftime = os.difftime, time = os.time }

---@param chunk string|function
---@param name? string
---@param ... table The environment.
---@return function? compiled, string? message
function globals.load(chunk, name, _, ...)
    return stock.load(chunk, name, "t", ...)
end

-- Finalizers run with hooks off.
---@param object table
---@param metatable? table
---@return table
function globals.setmetatable(object, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
        error("scripts can't have `__gc`", 2)
    end
    return stock.setmetatable(object, metatable)
end

-- Scripts expect an error to be a string.
---@param problem any
---@return any
local function plain(problem)
    return type(problem) == "userdata" and host.describe(problem) or problem
end

---@param succeeded boolean
---@return boolean succeeded, any ...
local function withPlainError(succeeded, ...)
    if succeeded then
        return true, ...
    end
    return false, plain((...))
end

---@return boolean succeeded, any ...
function globals.pcall(...)
    return withPlainError(stock.pcall(...))
end

-- The watchdog's error is raised inside a hook, so its handler would run with hooks off.
---@param body function
---@param handler function
---@return boolean succeeded, any ...
function globals.xpcall(body, handler, ...)
    return withPlainError(stock.xpcall(body, function(problem)
        -- For a panic in Rust, `plain` fails.
        local isError, message = stock.pcall(plain, problem)
        if host.isStopping() or not isError then
            return message
        end
        return handler(message)
    end, ...))
end

---@param succeeded boolean
---@return any ...
local function raiseUnless(succeeded, ...)
    if not succeeded then
        error(plain((...)), 0)
    end
    return ...
end

-- A coroutine that the watchdog has ended has its hooks off for good, so its `<close>` variables have to
-- be closed before that. And a new coroutine counts its instructions from 0, so it checks the time.
---@param body function
---@return function
local function protected(body)
    host.checkTime()
    if type(body) ~= "function" then
        error("expected a function, got " .. type(body), 3)
    end
    return function(...)
        return raiseUnless(stock.pcall(body, ...))
    end
end

---@param body function
---@return thread
function globals.coroutine.create(body)
    return stock.create(protected(body))
end

---@param body function
---@return function
function globals.coroutine.wrap(body)
    return stock.wrap(protected(body))
end

---@param thread thread
---@return boolean succeeded, any problem
function globals.coroutine.close(thread)
    if tasks[thread] then
        error("a task is ended by its `cancel`", 2)
    end
    return stock.close(thread)
end

local function checkInTask()
    if not tasks[stock.running()] then
        error("only a function that `Task.spawn` has started can wait", 3)
    end
end

local waits = {}

---@param seconds? number
function waits.wait(seconds)
    checkInTask()
    if seconds ~= nil and type(seconds) ~= "number" then
        error("expected seconds, got " .. type(seconds), 2)
    end
    stock.yield(seconds)
end

---@param condition fun(): any
function waits.waitUntil(condition)
    checkInTask()
    repeat
        stock.yield()
    until condition()
end

---@param work any
function waits.waitFor(work)
    checkInTask()
    if type(work) ~= "userdata" then
        error("expected a task, a tween or a request, got " .. type(work), 2)
    end
    ---@cast work any
    while not work.done do
        stock.yield()
    end
end

function waits.waitForLoad()
    checkInTask()
    while SceneManager.loading and SceneManager.loadingProgress < 1 do
        stock.yield()
    end
end

---@param body function
---@return thread
local function newTask(body)
    local thread = stock.create(body)
    tasks[thread] = true
    return thread
end

return newTask, waits
