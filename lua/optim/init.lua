-- The optim package. Each file named here defines optim.<name>.
_G.optim = {}

local MEMBERS = [[
  sgd nag asgd adagrad adadelta adam adamax rmsprop rprop
  lbfgs cg lswolfe polyinterp FistaLS cmaes de
  checkgrad ConfusionMatrix Logger
]]

for name in MEMBERS:gmatch('%S+') do
  require('optim.' .. name)
end

return optim
