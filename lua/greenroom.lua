---@meta
-- Greenroom's Lua interface, for the Lua language server. Copy this file into your game's folder, or add its
-- own folder to the setting `workspace.library`. docs/lua.md is the manual.

---A scene's name or id.
---@alias SceneRef string|integer

---`"#rrggbb"`, `"#rrggbbaa"`, `0xrrggbb`, or `{ r, g, b, a }` from 0 to 1.
---@alias Color string|integer|number[]|{ r: number, g: number, b: number, a: number? }

---@alias Point number[]|{ x: number, y: number, z: number? }
---@alias Rect number[]|{ x: number, y: number, width: number, height: number }
---@alias Anchor "topLeft"|"top"|"topRight"|"left"|"center"|"right"|"bottomLeft"|"bottom"|"bottomRight"
---@alias AssetType "texture"|"sky"|"image"|"model"|"mesh"|"sound"|"music"|"font"|"bytes"
---@alias Effect "fade"|"iris"|"diamonds"|"wipe"|"crossFade"
---@alias Plane "xy"|"xz"
---@alias Easing
---| "linear"
---| "inQuad"
---| "outQuad"
---| "inOutQuad"
---| "inCubic"
---| "outCubic"
---| "inOutCubic"
---| "inOutSine"
---| "outBack"
---| "outElastic"

------------------------------------------------------------------------------------------------ Scenes

---What `registerScene` takes. Each instance is a fresh table that inherits from it.
---@class Scene
---@field assets? any Entries, or a function of the arguments that returns them. An instance has them loaded.
---@field init? fun(self: any, args: any) Each time that it enters.
---@field onUpdate? fun(self: any, dt: number) One fixed step.
---@field onDraw? fun(self: any, canvas: Canvas) Once a frame, also while it is paused.
---@field onExit? fun(self: any)
---@field onPause? fun(self: any)
---@field onResume? fun(self: any)
---@field onLoadStarted? fun(self: any) For a loading screen: once a load, also one that supersedes another.
---@field onSceneLoaded? fun(self: any, report: LoadReport) A load's progress has reached 1. A hold is in time.
---@field onLoadAbandoned? fun(self: any, reason: string) A load was given up, and the old scenes go on.

---@class SceneOptions
---@field layers? string[] Scenes above it that enter and leave with it.
---@field ready? string[] Scenes whose assets are loaded with its own, so that they open at once.
---@field lasting? boolean Keeps one instance, with its assets, when it exits.
---@field pausesBelow? boolean The default is true, and false for a child.
---@field showsBelow? boolean The default is false, and true for a child.
---@field startsPaused? boolean

---@class Transition
---@field effect Effect
---@field seconds? number For closing and opening together.
---@field color? Color
---@field center? Point Of an iris, as a share of the window.

---@class ChangeOptions
---@field transition? Effect|Transition

---@class ChildOptions
---@field transition? Effect|Transition
---@field detached? boolean Puts it outside the stack, above everything, where it runs on through loads.

---@class LoadOptions
---@field transition? Effect|Transition
---@field screen? SceneRef Another loading screen for this load. `""` is none.
---@field releaseFirst? boolean Frees the old scenes before anything is decoded.

---@class HoldOptions
---@field running? boolean Lets the new scenes run meanwhile, as under a fade.

---@class PreloadOptions
---@field keep? boolean Outlives the calling scene, until its target has entered.

---@class Exit
---@field scene SceneRef
---@field args? any
---@field at Point
---@field radius number
---@field releaseRadius? number The default is half as far again.

---@class LoadStatus
---@field scene string
---@field phase "covering"|"loading"|"settling"|"holding"
---@field progress number From 0 to 1. It only rises.
---@field eased number Follows `progress` smoothly, for drawing a bar.
---@field seconds number Since the request.
---@field secondsLeft? number
---@field assets integer
---@field finished integer
---@field bytesRead integer
---@field bytesTotal integer
---@field bytesDownloaded integer
---@field bytesToDownload integer
---@field downloadSpeed number Bytes a second, or 0 while nothing is downloaded.
---@field waitsForConnection boolean

---@class LoadReport
---@field scene string
---@field kind "scene"|"regions"|"switch"
---@field outcome "loaded"|"timed_out"
---@field assets integer
---@field seconds number
---@field frames integer
---@field preloaded boolean
---@field failed { path: string, error: string }[]

---A call that names an unknown scene logs that. Changes happen between steps.
---@class SceneManager
---@field loading boolean From a load's request until its last hold is released. Read only.
---@field loadPending boolean From a load's request until its scenes are swapped in. Read only.
---@field loadingProgress number From 0 to 1. Between loads it is 1, and before the first, 0. Read only.
---@field currentSceneId integer Of the scene that was last loaded, or 0. Read only.
---@field currentSceneName string Of the scene that was last loaded, or "". Read only.
---@field sceneCount integer How many are registered. Read only.
---@field changePending boolean Whether a push, pop or the like still waits for its assets. Read only.
---@field transitioning boolean Read only.
---@field loadingDelay number Seconds for which the old scenes run on after a request.
---@field loadingTimeout number Seconds without any progress, after which a load goes on with placeholders.
---@field loadingMinTime number The least seconds that a loading screen shows.
---@field loadingWaitsForConnection boolean Whether a load waits for ever for a server that can't be reached.
SceneManager = {}

---@param id integer? From 1 on. With nil it gets a free one.
---@param name string
---@param scene Scene|table
---@param options? SceneOptions
function SceneManager.registerScene(id, name, scene, options) end

---Replaces the whole stack, behind the loading screen.
---@param scene SceneRef
---@param args? any
---@param options? LoadOptions
---@return boolean exists
function SceneManager.loadScene(scene, args, options) end

---Repeats the last load, with its arguments.
---@param options? LoadOptions
---@return boolean hasLoadedBefore
function SceneManager.restartScene(options) end

---Gives up the pending load, so that the old scenes resume.
---@return boolean cancelled
function SceneManager.cancelLoad() end

---Puts a scene on top.
---@param scene SceneRef
---@param args? any
---@param options? ChangeOptions
---@return boolean exists
function SceneManager.pushScene(scene, args, options) end

---Removes the top scene.
---@param options? ChangeOptions
function SceneManager.popScene(options) end

---@param options? ChangeOptions
function SceneManager.popAllScenes(options) end

---Exchanges the top scene for another.
---@param scene SceneRef
---@param args? any
---@param options? ChangeOptions
---@return boolean exists
function SceneManager.replaceScene(scene, args, options) end

---Exchanges the whole stack, with no loading screen. Play goes on until its assets are there.
---@param scene SceneRef
---@param args? any
---@param options? ChangeOptions
---@return boolean exists
function SceneManager.resetScene(scene, args, options) end

---Adds a layer on top, unless it is live already.
---@param scene SceneRef
---@param args? any
---@param options? ChildOptions
---@return boolean exists
function SceneManager.addChildScene(scene, args, options) end

---Takes a layer out, and keeps its state and assets for the next `addChildScene`.
---@param scene SceneRef
---@param options? ChangeOptions
---@return boolean wasThere
function SceneManager.removeChildScene(scene, options) end

---@param scene SceneRef
---@param paused boolean
---@return boolean isLive
function SceneManager.setPaused(scene, paused) end

---@return string[] names From the bottom up, with layers.
function SceneManager.getSceneStack() end

---@param name string
---@return integer id 0 for an unknown one.
function SceneManager.getSceneId(name) end

---@param id integer
---@return string name "" for an unknown one.
function SceneManager.getSceneName(id) end

---@return string[] names In the order of registering.
function SceneManager.getSceneNames() end

---@param scene SceneRef
---@return any instance The live one, or nil. A scene in Rust has none.
function SceneManager.getScenePtr(scene) end

---Forgets every registered scene, and so the loading scene. Live ones go on.
function SceneManager.clearAll() end

---@param scene? SceneRef `""` or 0 is no screen, and nil the built-in one.
---@return boolean exists
function SceneManager.setLoadingScene(scene) end

---@return integer id 0 unless it is a registered scene.
function SceneManager.getLoadingSceneId() end

---Keeps the screen up once all is loaded, until `releaseLoading` or the calling scene exits.
---@param options? HoldOptions
---@return boolean isLoading
function SceneManager.holdLoading(options) end

---Releases the calling scene's latest hold, or else another script's.
---@return boolean hadHold
function SceneManager.releaseLoading() end

---Whether a load is under way above it, which mutes its input.
---@param instance table|SceneRef
---@return boolean
function SceneManager.isCoveredByLoading(instance) end

---@return LoadStatus? status Nil outside a load.
function SceneManager.getLoadStatus() end

---Fetches a scene's assets while play goes on, until the calling scene is gone.
---@param scene SceneRef
---@param args? any
---@param options? PreloadOptions
---@return boolean exists
function SceneManager.preloadScene(scene, args, options) end

---@param scene SceneRef
---@param args? any Without them, the scene's preload that has got furthest.
---@return number progress From 0 to 1, and 0 where there is none.
function SceneManager.getPreloadProgress(scene, args) end

---@param scene SceneRef
---@param args? any Without them, every preload of the scene.
---@return boolean wasThere
function SceneManager.cancelPreload(scene, args) end

---Preloads a scene while the player is near a place.
---@param exit Exit
---@return boolean exists
function SceneManager.addExit(exit) end

---Removes the calling scene's exits.
function SceneManager.clearExits() end

---For the calling scene's exits and regions.
---@param x number
---@param y number
---@param z? number
function SceneManager.setPlayerPosition(x, y, z) end

------------------------------------------------------------------------------------------------ Assets

---@class AssetEntry
---@field path string From the game's root. One with `*` or `?` gives a list.
---@field type? AssetType By default the extension's, and a `.toml` file is a manifest.
---@field srgb? boolean
---@field mips? boolean
---@field required? boolean No placeholder may stand in.
---@field allow_empty? boolean A glob may match nothing.

---Using one after its scene has exited is an error.
---@class Asset
---@field path string
---@field type AssetType|"manifest"
---@field placeholder boolean Whether it stands in for a file that failed.
---@field width integer Of a texture or image.
---@field height integer Of a texture or image.
---@field duration number Of a sound, in seconds.
---@field text string Of bytes.
local Asset = {}

---A manifest's member.
---@param path string Relative to the manifest.
---@return Asset
function Asset:get(path) end

---A manifest's members of one type.
---@param type AssetType
---@return Asset[]
function Asset:all(type) end

---An asset. A path is an error, but the language server takes `self.assets.map` for the path that listed it.
---@alias SceneAsset Asset|string

---@class Request
---@field done boolean Whether it has loaded or failed.
---@field asset any The asset or its placeholder, once it is done.
---@field error? string
local Request = {}

---Frees the asset before the scene exits.
function Request:release() end

---@class Assets
Assets = {}

---Asks for an asset that the scene didn't list. A load waits for those that `init` asks for.
---Within a scene, equal entries give the same request.
---@param entry string|AssetEntry
---@return Request
function Assets.load(entry) end

---A texture, and how to draw it.
---@class Sprite

---Reads the options once, which makes `canvas:sprite` several times quicker.
---@param texture SceneAsset
---@param options SpriteOptions
---@return Sprite
function Assets.sprite(texture, options) end

---@class RegionOptions
---@field assets fun(key: any): any What a region needs, as a scene's `assets` says it.
---@field radius number
---@field releaseRadius? number
---@field lookAhead? number Seconds.

---@class GridOptions
---@field assets fun(cell: { x: integer, y: integer }): any
---@field radius number
---@field releaseRadius? number
---@field lookAhead? number Seconds.
---@field cellSize Point
---@field plane? Plane The default is "xy".
---@field first? Point The first cell, of a grid that ends.
---@field last? Point

---@class Region
---@field key any
---@field assets any

---@class RegionEvent
---@field kind "ready"|"left"|"failed"
---@field key any
---@field error? string

---@class RegionSet
local RegionSet = {}

---@param key any
---@param at Point
---@param to? Point The opposite corner of a box.
function RegionSet:add(key, at, to) end

---@param key any
---@return boolean wasThere
function RegionSet:remove(key) end

---@param key any
---@return Region? region If it is ready.
function RegionSet:get(key) end

---@return Region[]
function RegionSet:ready() end

---@param key any
---@return "outOfRange"|"queued"|"overBudget"|"loading"|"ready"|"failed"
function RegionSet:state(key) end

---@return RegionEvent[] events Since the last call.
function RegionSet:takeEvents() end

---Parts of a world that load while the player is near, until the calling scene exits.
---@class Regions
Regions = {}

---@param options RegionOptions
---@return RegionSet
function Regions.new(options) end

---@param options GridOptions
---@return RegionSet
function Regions.grid(options) end

---@param distance number
---@return boolean
function Regions.areReady(distance) end

---Shows the loading screen until the regions within `distance` are in. From `init`, it is part of the load.
---@param distance number
function Regions.waitFor(distance) end

-------------------------------------------------------------------------------------- Tasks and tweens

---A task or a tween.
---@class Work
---@field done boolean Whether it has finished or been cancelled.
local Work = {}

function Work:cancel() end

---Coroutines that advance once a step, and end with the scene that started them.
---@class Task
Task = {}

---@param body function It starts in the next step.
---@param ... any Its arguments.
---@return Work
function Task.spawn(body, ...) end

---@param seconds number
---@param body function
---@param ... any Its arguments.
---@return Work
function Task.after(seconds, body, ...) end

function Task.cancelAll() end

---@param seconds? number Of the scene's time. The default is one step.
function Task.wait(seconds) end

---@param condition fun(): any It is first checked in the next step.
function Task.waitUntil(condition) end

---@param work Work|Request|Voice
function Task.waitFor(work) end

---Waits until a load's progress is 1, or there is no load.
function Task.waitForLoad() end

---@class TweenOptions
---@field easing? Easing The default is "outQuad".
---@field delay? number
---@field onComplete? function

---@class Tween
Tween = {}

---Moves fields of `object` to the numbers that `ends` has for them.
---@param object table
---@param seconds number
---@param ends table<any, number>
---@param options? TweenOptions
---@return Work
function Tween.to(object, seconds, ends, options) end

function Tween.cancelAll() end

-------------------------------------------------------------------------------- Input, sound, the engine

---A control is an action's name, or such as "Space", "Mouse.Left" or "Pad.South".
---@class Input
Input = {}

---Binds for the calling scene, or from `main.lua`, for the whole game.
---@param action string
---@param controls string[]
function Input.bind(action, controls) end

---@param control string
---@return boolean
function Input.pressed(control) end

---@param control string
---@return boolean
function Input.held(control) end

---@param control string
---@return boolean
function Input.released(control) end

---@return boolean
function Input.anyPressed() end

---@param control string
---@return number value From 0 to 1.
function Input.value(control) end

---@param negative string
---@param positive string
---@return number value From -1 to 1.
function Input.axis(negative, positive) end

---@return string text What was typed in this step.
function Input.text() end

---@return number x, number y Lines, in this step.
function Input.wheel() end

---@param width? number As given to `canvas:fit`.
---@param height? number
---@return number x, number y
function Input.pointer(width, height) end

---@class PlayOptions
---@field volume? number
---@field speed? number
---@field pan? number From -1 to 1.
---@field fadeIn? number Seconds. For music the default is 1.
---@field loop? boolean For music the default is true.
---@field unowned? boolean Plays on when the scene pauses or exits.

---@class Voice
---@field done boolean
local Voice = {}

---@param seconds? number To fade out in.
function Voice:stop(seconds) end

---@param volume number
function Voice:setVolume(volume) end

---@class Audio
---@field musicPaused boolean
---@field musicVolume number
---@field effectsVolume number
Audio = {}

---@param sound SceneAsset
---@param options? PlayOptions
---@return Voice
function Audio.play(sound, options) end

---It carries on across loads, and cross-fades from any other track.
---@param music SceneAsset Listed with `type = "music"`.
---@param options? PlayOptions
function Audio.playMusic(music, options) end

---@param seconds? number To fade out in. The default is 1.
function Audio.stopMusic(seconds) end

---@class Engine
---@field fullscreen boolean
---@field headless boolean Whether nobody is watching. Read only.
---@field width number Of the window, in logical pixels. Read only.
---@field height number Read only.
---@field time number Seconds for which the calling scene has been updated. Read only.
Engine = {}

---Ends the game after this step.
---@param status? integer From 0 to 255.
function Engine.quit(status) end

---@param title string
function Engine.setTitle(title) end

----------------------------------------------------------------------------------------------- Drawing

---@class ShapeOptions
---@field rounded? number The corners' radius.
---@field outline? number Draws only a band this wide.
---@field soft? number Blurs the edge over this width.
---@field gradient? Color At the bottom.
---@field rotation? number Radians, clockwise.

---@class SpriteOptions
---@field width? number With only one of the two, it keeps its proportions.
---@field height? number
---@field scale? number
---@field anchor? Anchor
---@field source? Rect The part of the texture to draw.
---@field tint? Color
---@field rotation? number Radians, clockwise about its middle.
---@field mirrored? boolean
---@field pixelated? boolean

---@class TextOptions
---@field size? number The default is 24.
---@field color? Color
---@field anchor? Anchor
---@field font? SceneAsset
---@field wrap? number The width at which lines break.

---@class ModelOptions
---@field scale? number
---@field yaw? number Radians.
---@field pitch? number
---@field roll? number
---@field tint? Color

---@class CameraOptions
---@field fieldOfView? number Radians, from top to bottom.
---@field near? number

---The keys come in pairs.
---@class LightOptions
---@field toSun? Point
---@field sun? Color
---@field above? Color
---@field below? Color
---@field fog? Color
---@field fogDistance? number

---Units are logical pixels from the top left. It can only be used in the `onDraw` that was given it.
---@class Canvas
---@field width number
---@field height number
---@field blend number How far this frame lies between two steps, from 0 to 1.
local Canvas = {}

---@param color Color
function Canvas:fill(color) end

---@param x number
---@param y number
---@param width number
---@param height number
---@param color? Color
---@param options? ShapeOptions
function Canvas:rect(x, y, width, height, color, options) end

---@param x number
---@param y number
---@param radius number
---@param color? Color
---@param options? ShapeOptions
function Canvas:circle(x, y, radius, color, options) end

---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param color? Color
---@param width? number
function Canvas:line(x1, y1, x2, y2, color, width) end

---@param texture SceneAsset|Sprite
---@param x number
---@param y number
---@param options? SpriteOptions
function Canvas:sprite(texture, x, y, options) end

---@param text string|number
---@param x number
---@param y number
---@param options? TextOptions
function Canvas:text(text, x, y, options) end

---@param text string|number
---@param options? TextOptions
---@return number width, number height
function Canvas:measure(text, options) end

---Draws at a fixed virtual resolution from here on.
---@param width number
---@param height number
function Canvas:fit(width, height) end

---Scrolls so that this point is in the middle. With no point, it stops scrolling.
---@param x? number
---@param y? number
function Canvas:centerOn(x, y) end

---@param area? Rect Draws only inside it.
function Canvas:setArea(area) end

---@param opacity number Of the shapes, sprites and text that follow.
function Canvas:setOpacity(opacity) end

---@param model SceneAsset
---@param x number
---@param y number
---@param z number
---@param options? ModelOptions
function Canvas:model(model, x, y, z, options) end

---@param sky SceneAsset Listed with `type = "sky"`.
function Canvas:sky(sky) end

---@param eye Point
---@param target Point
---@param options? CameraOptions
function Canvas:setCamera(eye, target, options) end

---@param options? LightOptions
function Canvas:setLight(options) end

---Where the camera sees a point, or nil where it is behind.
---@param x number
---@param y number
---@param z number
---@return number? x, number? y
function Canvas:project(x, y, z) end
