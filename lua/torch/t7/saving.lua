-- Writes whole files, which replace the old ones only once they are complete.
local errors = require('luatorch.errors')
local format = require('torch.t7.format')
local streams = require('torch.file.stream')

local saving = {}

-- Writes the object, and the note for Python if there is one, and closes the file.
function saving.write_whole(file, binary, object, note)
  streams.state_of(file).stream.binary = binary
  file:writeObject(object)
  if note then
    file:writeObject(format.PYTHON_NOTE .. note)
  end
  file:close()
end

function saving.to_disk(name, binary, referenced, object, note)
  local file = streams.open_replacement(name, 'w'):referenced(referenced)
  local ok, problem = pcall(saving.write_whole, file, binary, object, note)
  if not ok then
    streams.finish(file, false)
    if file:hasError() then
      local cause = tostring(problem):match('write error.*') or problem
      errors.raise('cannot save <%s>: %s', name, cause)
    end
    error(problem, 0)
  end
end

function saving.for_python(name, object, note)
  saving.to_disk(name, true, true, object, note)
end

-- Like torch.serialize, for text that will be read with `bytecode = true`.
function saving.for_pickle(object)
  local storage = torch.CharStorage()
  local file = streams.open_memory(storage, 'w', false)
  streams.state_of(file).marks_limits = true
  saving.write_whole(file, true, object)
  return storage:string()
end

return saving
