-- lua-cjson with an `encode` and a `decode` that return nil and a message instead of raising it.
local function new()
  local safe = require('cjson').new()
  for _, name in ipairs({ 'encode', 'decode' }) do
    local convert = safe[name]
    safe[name] = function(value)
      local ok, result = pcall(convert, value)
      if not ok then
        return nil, result
      end
      return result
    end
  end
  safe.new = new
  return safe
end

return new()
