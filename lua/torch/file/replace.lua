-- replace(path, contents) writes a file whole or not at all: a failure leaves the old one as it was.
local raise = require('luatorch.errors').raise
local streams = require('torch.file.stream')

local function write(file, contents)
  file:binary():writeString(contents)
  file:close()
end

return function(path, contents)
  local file = streams.open_replacement(path, 'w')
  local ok, problem = pcall(write, file, contents)
  if not ok then
    streams.finish(file, false)
    raise('cannot save <%s>: %s', path, tostring(problem):match('write error.*') or problem)
  end
end
