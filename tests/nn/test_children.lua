require('nn')
local check = require('check')
local children = require('nn.children')

local function visited(root, skipped)
  local lines = {}
  children.walk(root, function(layer, keys, parent)
    local above = parent and torch.type(parent) or 'none'
    lines[#lines + 1] = ('%s %s in %s'):format(table.concat(keys, '.'), torch.type(layer), above)
    return torch.type(layer) == skipped
  end)
  return lines
end

check.own('a container has positions, and another layer has fields', function()
  local holder = nn.Identity()
  holder.second, holder.first, holder.other = nn.Tanh(), nn.Sequential():add(nn.Abs()), {}
  local net = nn.Sequential():add(holder):add(holder.second)
  net.ignored = nn.Exp()
  check.equal(visited(net), {
    ' nn.Sequential in none',
    '1 nn.Identity in nn.Sequential',
    '1.first nn.Sequential in nn.Identity',
    '1.first.1 nn.Abs in nn.Sequential',
    '1.second nn.Tanh in nn.Identity',
    '2 nn.Tanh in nn.Sequential',
  })
  check.equal(#visited(net, 'nn.Identity'), 3)
  assert(children.at(net, 1) == holder and children.at(holder, 'second') == holder.second)
  assert(children.at(net, 'ignored') == nil and children.at(holder, 'other') == nil)
end)

check.own('holes, other values and circles in a list of modules', function()
  local net = nn.Sequential()
  net.modules = { [1] = 'text', [2] = net, [1e9] = nn.Tanh(), name = nn.Abs() }
  check.equal(select(2, children.of(net)), { 2, 1e9 })
  check.equal(#visited(net), 2)
end)

check.own('a network that is too deep is refused', function()
  local net = nn.Tanh()
  for _ = 1, children.MOST_LEVELS do
    net = nn.Sequential():add(net)
  end
  check.equal(#visited(net), children.MOST_LEVELS + 1)
  check.fails('nested more than 100 levels', visited, nn.Sequential():add(net))
end)
