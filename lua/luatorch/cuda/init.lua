-- Makes cutorch, cunn and cudnn loadable. docs/gpu.md describes the modes.
local cuda = {
  mode = nil, -- 'auto', 'gpu', 'cpu' or 'simulate'
}

function cuda.enable(mode)
  cuda.mode = mode
  for _, name in ipairs({ 'cutorch', 'cunn', 'cudnn' }) do
    package.preload[name] = function()
      local problem = require('luatorch.bridge.host').import('cuda').start(mode)
      if problem then
        package.loaded[name] = nil -- so that a second attempt gives the reason too
        error(("luatorch lacks the package '%s': %s"):format(name, problem), 0)
      end
      return require('luatorch.cuda.' .. name)
    end
  end
end

return cuda
