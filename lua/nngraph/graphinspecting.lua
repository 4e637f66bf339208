-- Help in finding the node at fault.
local dot = require('graph.dot')
local plan = require('nngraph.plan')

local function file_stem(network)
  local outputs = #network.outnode.children
  return network.name or ('nngraph_%din_%dout'):format(#network.innode.data.input, outputs)
end

local function draw_failure(network, node)
  local annotations = node.data.annotations
  local attributes = annotations.graphAttributes
  annotations.graphAttributes = { style = 'filled', fillcolor = 'red' }
  local stem = file_stem(network)
  -- The module's own error matters more than one in drawing.
  local ok, problem = pcall(graph.dot, network.fg, stem, stem)
  annotations.graphAttributes = attributes
  if not ok then
    io.stderr:write('nngraph: ', tostring(problem), '\n')
  end
end

-- While debugging, a failure saves <name of the gModule>.svg, with the failing node in red.
function nngraph.setDebug(enabled)
  plan.on_failure = enabled and draw_failure or nil
end

-- Names each unnamed node after the caller's local variable that holds it.
function nngraph.annotateNodes()
  for i = 1, math.huge do
    local name, value = debug.getlocal(2, i)
    if not name then
      break
    elseif torch.isTypeOf(value, nngraph.Node) and not name:find('^%(') then
      value:annotate({ name = value.data.annotations.name or name })
    end
  end
end

-- Draws a gModule in a temporary file, and says where.
function nngraph.display(network)
  dot.draw(network.fg:todot())
end
