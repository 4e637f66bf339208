-- Puts a watcher around the forward and backward methods of every layer and criterion. Only classes
-- are changed, so nothing of it is cloned or saved with a network.
local class = require('luatorch.class')

local passes = {}

-- What each method computes.
local KINDS = {
  forward = 'output',
  updateOutput = 'output',
  backward = 'gradInput',
  backwardUpdate = 'gradInput',
  updateGradInput = 'gradInput',
  accGradParameters = 'parameters',
  accUpdateGradParameters = 'parameters',
}

local function is_layer_class(metatable)
  local name = class.metatype(metatable)
  return name == 'nn.Module'
    or name == 'nn.Criterion'
    or name and is_layer_class(debug.getmetatable(metatable))
end

-- From now on, each such method is `wrap(method, kind)`. A class is looked at whenever an object of it
-- is made or loaded, by when it has its methods.
function passes.watch(wrap)
  local wrappers, new_instance = {}, class.instance

  local function watch_class(metatable)
    for name, kind in next, KINDS do
      local method = rawget(metatable, name)
      if type(method) == 'function' then
        local wrapper = wrappers[method] or wrap(method, kind)
        wrappers[method], wrappers[wrapper] = wrapper, wrapper
        rawset(metatable, name, wrapper)
      end
    end
  end

  function class.instance(object, metatable)
    local ancestor = is_layer_class(metatable) and metatable
    while class.metatype(ancestor) do
      watch_class(ancestor)
      ancestor = debug.getmetatable(ancestor)
    end
    return new_instance(object, metatable)
  end
end

-- The layer as it prints, if that takes one line.
function passes.title(layer)
  local ok, text = pcall(tostring, layer)
  return ok and type(text) == 'string' and not text:find('\n') and text or class.type(layer)
end

return passes
