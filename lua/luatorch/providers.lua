-- Which package defines a class. An object from another state may come before its class is loaded.
local providers = {}

local packages = {}

-- The classes whose names start with `prefix` are those of the package `name`.
function providers.add(prefix, name)
  packages[prefix] = name
end

function providers.load(class_name)
  for prefix, name in pairs(packages) do
    if class_name:sub(1, #prefix) == prefix then
      require(name)
    end
  end
end

return providers
