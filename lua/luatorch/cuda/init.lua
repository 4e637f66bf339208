-- The mode of `th --cuda=cpu`, in which cutorch, cunn and cudnn can be required and run on the CPU.
local cuda = {
  mode = nil, -- 'cpu' once it is enabled; a Lua state made for a worker should get the same
}

function cuda.enable()
  cuda.mode = 'cpu'
  for _, name in ipairs({ 'cutorch', 'cunn', 'cudnn' }) do
    package.preload[name] = function()
      return require('luatorch.cuda.' .. name)
    end
  end
end

return cuda
