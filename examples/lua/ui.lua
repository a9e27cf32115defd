-- What the scenes share: the view's size, colours, and a list to pick from.

local ui = { width = 960, height = 540, ink = "#fff6dc", gold = "#ffd98a", night = "#181630" }

---@class Choice
---@field label string
---@field act fun()

---@class List
---@field choices Choice[]
---@field selected integer

---@param list List
function ui.updateList(list)
    local step = (Input.pressed("down") and 1 or 0) - (Input.pressed("up") and 1 or 0)
    list.selected = (list.selected - 1 + step) % #list.choices + 1
    if Input.pressed("confirm") then
        list.choices[list.selected].act()
    end
end

---@param canvas Canvas
---@param list List
---@param top number
function ui.drawList(canvas, list, top)
    for index, choice in ipairs(list.choices) do
        local y, isSelected = top + 54 * (index - 1), index == list.selected
        canvas:rect(ui.width / 2 - 110, y, 220, 44, isSelected and ui.gold or "#181630c0", { rounded = 22 })
        local color = isSelected and ui.night or ui.ink
        canvas:text(choice.label, ui.width / 2, y + 22, { size = 22, color = color, anchor = "center" })
    end
end

return ui
