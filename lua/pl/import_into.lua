-- A function that makes Penlight's modules fields of a table, new by default, which load on first use.
return function(environment)
  environment = type(environment) == 'table' and environment or {}
  if environment == _G then
    return _G
  end
  return setmetatable(environment, {
    __index = function(_, name)
      local module = 'pl.' .. tostring(name)
      environment[name] = require('xlua').installed(module) and require(module) or nil
      return rawget(environment, name)
    end,
  })
end
