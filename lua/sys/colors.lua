-- ANSI colour codes: `red` is plain, `Red` bold and `_red` a background.
local colors = { none = '\27[0m' }

local NAMES = { 'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white' }
for number, name in ipairs(NAMES) do
  colors[name] = ('\27[0;3%dm'):format(number - 1)
  colors[name:gsub('^.', string.upper)] = ('\27[1;3%dm'):format(number - 1)
  colors['_' .. name] = ('\27[4%dm'):format(number - 1)
end

return colors
