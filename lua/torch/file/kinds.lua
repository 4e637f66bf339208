-- What a file is, by its first bytes. native/files/kinds.cpp lists the kinds.
local native = require('luatorch.ffi.native')

local file_kind = native.bind('file_kind')

local kinds = {}

-- How many bytes it takes to tell.
kinds.HEAD = 2048

-- The kind's name, such as 'hdf5', and words that follow "it is" in a message.
function kinds.of_bytes(head)
  return file_kind(head, #head):match('^(%S+) (.*)')
end

-- The same for a path; or nil and the system's message.
function kinds.of_file(path)
  local file, problem = io.open(path, 'rb')
  if not file then
    return nil, problem
  end
  local head, reason = file:read(kinds.HEAD)
  file:close()
  if reason then
    return nil, path .. ': ' .. reason
  end
  return kinds.of_bytes(head or '')
end

return kinds
