-- Pictures of graphs without the nodes that only pass values on.
local dot = require('graph.dot')

local simple_print = {}

local PLUMBING = { ['nil'] = true, ['nn.Identity'] = true, ['nn.SelectTable'] = true }

local function is_shown(node)
  return not PLUMBING[torch.type(node.data.module)]
end

-- Appends an edge from `node` to each shown node that it reaches through hidden ones.
local function add_edges(edges, node)
  local queue, seen = { node }, {}
  for _, current in ipairs(queue) do
    for _, child in ipairs(current.children) do
      if not seen[child] and is_shown(child) then
        edges[#edges + 1] = graph.Edge(node, child)
      elseif not seen[child] then
        queue[#queue + 1] = child
      end
      seen[child] = true
    end
  end
end

function simple_print.todot(g, title)
  local nodes, edges = {}, {}
  for _, node in ipairs(g.nodes) do
    if is_shown(node) then
      nodes[#nodes + 1] = node
      add_edges(edges, node)
    end
  end
  return dot.source(nodes, edges, title)
end

function simple_print.dot(g, title, stem)
  dot.draw(simple_print.todot(g, title), stem)
end

return simple_print
