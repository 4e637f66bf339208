-- The codes of sys.COLORS and a few styles, or empty strings when output is not a terminal or
-- NO_COLOR is set.
local colors = {}

for name, number in pairs({ bright = 1, dim = 2, underline = 4, blink = 5, reverse = 7, hidden = 8 }) do
  colors[name] = ('\27[%dm'):format(number)
end
for name, code in pairs(require('sys.colors')) do
  colors[name] = code
end

-- Turns colours off for the rest of the program.
function _G.noColors()
  for name in pairs(colors) do
    colors[name] = ''
  end
end

if not require('luatorch.bridge.terminal').is_attached() or (os.getenv('NO_COLOR') or '') ~= '' then
  _G.noColors()
end

return colors
