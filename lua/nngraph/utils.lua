-- Checks on what a graph is built from.
local raise = require('luatorch.errors').raise

local utils = {}

function utils.istable(value)
  return torch.type(value) == 'table'
end

function utils.istorchclass(value)
  return type(value) == 'table' and torch.typename(value)
end

utils.tableMaxN = table.maxn

function utils.expectingNodeErrorMessage(value, name, index)
  local place = ('%s[%d]'):format(name, index)
  if value == nil then
    return place .. ' is nil (typo / bad index?)'
  elseif torch.isTypeOf(value, 'nn.Module') then
    local message = '%s is an nn.Module, specifically a %s, but the only valid thing to pass is an '
      .. 'instance of nngraph.Node. Did you forget a second set of parens, which convert a '
      .. 'nn.Module to a nngraph.Node?'
    return message:format(place, torch.type(value))
  end
  return ('%s should be an nngraph.Node but is of type %s'):format(place, torch.type(value))
end

-- Returns `list`, if it holds only nodes and has no holes.
function utils.require_nodes(list, name)
  if not utils.istable(list) then
    raise('%s should be a table of nodes but is of type %s', name, torch.type(list))
  end
  for i = 1, table.maxn(list) do
    if not torch.isTypeOf(list[i], nngraph.Node) then
      raise(utils.expectingNodeErrorMessage(list[i], name, i))
    end
  end
  return list
end

return utils
