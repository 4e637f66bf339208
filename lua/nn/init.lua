-- The nn package. Every file <family>/<Class>.lua defines one class and is loaded from here, under
-- Torch7's name for it: a class requires its parent as 'nn.<Class>'.
_G.nn = {}
package.loaded.nn = nn

require('nn.THNN')
require('nn.utils')
require('nn.hessian')

local classes = {}
for module in require('luatorch.bridge.host').import('bundled').modules_below('nn'):gmatch('%S+') do
  local name = module:match('%.(%u[%w_]*)$')
  if name then
    classes[#classes + 1] = 'nn.' .. name
    package.preload['nn.' .. name] = function()
      return require(module)
    end
  end
end
for _, name in ipairs(classes) do
  require(name)
end

-- Torch7 draws four numbers as it loads nn, which shifts the stream of a script that seeds first.
for _ = 1, 4 do
  torch.random()
end

return nn
