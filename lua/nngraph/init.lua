-- The nngraph package. Calling a module on nodes makes a node, and nn.gModule makes a module of them:
--   local x = nn.Identity()()
--   local y = nn.CAddTable()({ x, nn.Tanh()(x) })     -- or: { x, x - nn.Tanh() } - nn.CAddTable()
--   local net = nn.gModule({ x }, { y })
require('nn')
require('graph')
local raise = require('luatorch.errors').raise
local utils = require('nngraph.utils')

_G.nngraph = {}

require('nngraph.node')
require('nngraph.gmodule')
require('nngraph.JustElement')
require('nngraph.JustTable')
require('nngraph.nest')
require('nngraph.graphinspecting')
nngraph.simple_print = require('nngraph.simple_print')

local function inputs_of(...)
  local count, given = select('#', ...), ...
  if count > 1 then
    raise('Use {input1, input2} to pass multiple inputs.')
  elseif count == 1 and given == nil then
    raise(utils.expectingNodeErrorMessage(nil, 'inputs', 1))
  elseif utils.istable(given) and next(given) == nil then
    raise(
      'cannot pass an empty table of inputs. To indicate no incoming connections, leave the '
        .. 'second set of parens blank.'
    )
  end
  return utils.require_nodes(utils.istable(given) and given or { given }, 'inputs')
end

function nn.Module:__call__(...)
  local node = nngraph.Node({ module = self })
  for _, input in ipairs(inputs_of(...)) do
    node:add(input, true)
  end
  return node
end

function nn.Criterion:__call__(...)
  return nn.ModuleFromCriterion(self)(...)
end

function nn.Module:__unm__()
  return self()
end

local function connect(inputs, module)
  return module(inputs)
end

nn.Module.__sub__, nngraph.Node.__sub__ = connect, connect

return nngraph
