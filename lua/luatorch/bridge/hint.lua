-- Spots an error that comes from typing `x.f()` for `x:f()`, and asks its advisers about others.
local hint = {}

-- Functions that take an error's message, and return a hint or nil.
hint.advisers = {}

local function lacks_method(object, name)
  local ok, method = pcall(function()
    return object[name]
  end)
  return not ok or method == nil
end

-- Looks at the stack of an error from `level` outwards. Returns a one-line hint, or nil.
function hint.for_error(message, level)
  for depth = level + 1, level + 50 do
    local frame = debug.getinfo(depth, 'Sn')
    if not frame then
      break
    end
    if frame.namewhat == 'field' then
      local first_name, first = debug.getlocal(depth, 1)
      local tensor_method = frame.source:find('^=%[torch%.%a+%.[%w_]+%]$') ~= nil
      local suspect = tensor_method and message:find('invalid arguments', 1, true)
        or first_name == 'self' and lacks_method(first, frame.name)
      if suspect then
        return ("hint: '%s' is a method: did you mean ':%s(...)', with a colon?"):format(
          frame.name,
          frame.name
        )
      end
    end
  end
  for _, advise in ipairs(hint.advisers) do
    local advice = advise(message)
    if advice then
      return advice
    end
  end
end

return hint
