-- A copy of the input that a layer saw in forward, for a backward pass that must not depend on what
-- in-place layers have done to that tensor since.
local kept = {}

-- Copies `input` into the field `name`.
function kept.store(module, name, input)
  local copy = module[name]
  if torch.type(copy) ~= torch.type(input) then
    copy = input.new()
    module[name] = copy
  end
  copy:resizeAs(input):copy(input)
end

-- That copy, or `input` itself if the last forward pass cannot have been on it.
function kept.recall(module, name, input)
  local copy = module[name]
  return copy and torch.type(copy) == torch.type(input) and copy:isSameSizeAs(input) and copy
    or input
end

return kept
