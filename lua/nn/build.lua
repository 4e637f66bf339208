-- Networks written as expressions, for the layers that are made of others.
local build = {}

-- Adds the modules to the container, and returns it.
function build.fill(container, ...)
  for _, module in ipairs({ ... }) do
    container:add(module)
  end
  return container
end

function build.sequence(...)
  return build.fill(nn.Sequential(), ...)
end

return build
