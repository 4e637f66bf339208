-- A function that makes Penlight's modules fields of a table, new by default, which load on first use.
return function(environment)
  environment = type(environment) == 'table' and environment or {}
  if environment == _G then
    return _G
  end
  return setmetatable(environment, {
    __index = function(_, name)
      local module = 'pl.' .. tostring(name)
      local is_known = require('luatorch.rocks.absent').PENLIGHT[name]
      environment[name] = (is_known or require('xlua').installed(module)) and require(module) or nil
      return rawget(environment, name)
    end,
  })
end
