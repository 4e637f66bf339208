-- What several layers have in common.
local support = {}

-- Like nn.utils.clear, for fields that may hold someone else's tensors: those are left intact.
function support.release(module, ...)
  for _, name in ipairs({ ... }) do
    local value = module[name]
    module[name] = torch.isTensor(value) and value.new() or type(value) == 'table' and {} or nil
  end
  return module
end

-- The printed form of a module, with `margin` before every line but the first.
function support.indented(module, margin)
  return (tostring(module):gsub('\n', '\n' .. margin))
end

return support
