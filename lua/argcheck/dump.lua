-- `th -largcheck.dump package.lua` prints the documentation of a package as the program ends.
local doc = require('argcheck.doc')

local at_exit = newproxy(true)
getmetatable(at_exit).__gc = function()
  io.stdout:write(doc.stop(), '\n')
end
doc.record()

return at_exit
