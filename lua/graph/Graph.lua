-- graph.Graph()
-- A directed graph, built from edges. `nodes` and `edges` are lists in order of first appearance,
-- which also map each item to its position.
local dot = require('graph.dot')
local raise = require('luatorch.errors').raise

local Graph = torch.class('graph.Graph')

function Graph:__init()
  self.nodes, self.edges = {}, {}
end

local function enter(list, item)
  if not list[item] then
    list[#list + 1] = item
    list[item] = #list
  end
  return list[item]
end

-- Adds an edge, or a list of them.
function Graph:add(edge)
  if torch.type(edge) == 'table' then
    for _, item in ipairs(edge) do
      self:add(item)
    end
  elseif torch.isTypeOf(edge, graph.Edge) then
    enter(self.edges, edge)
    edge.from.id = enter(self.nodes, edge.from)
    edge.to.id = enter(self.nodes, edge.to)
    edge.from:add(edge.to)
  else
    raise('graph.Edge or {graph.Edges} expected, got %s', torch.type(edge))
  end
end

-- A graph of new nodes with the same data, and the new node for each old one.
local function rebuilt(self, from, to)
  local result, twins = graph.Graph(), {}
  for _, node in ipairs(self.nodes) do
    twins[node] = node.new(node.data)
  end
  for _, edge in ipairs(self.edges) do
    result:add(graph.Edge(twins[edge[from]], twins[edge[to]]))
  end
  return result, twins
end

function Graph:clone()
  return (rebuilt(self, 'from', 'to'))
end

function Graph:reverse()
  return rebuilt(self, 'to', 'from')
end

local function nodes_never(self, side)
  local excluded, nodes = {}, {}
  for _, edge in ipairs(self.edges) do
    excluded[edge[side]] = true
  end
  for _, node in ipairs(self.nodes) do
    nodes[#nodes + 1] = not excluded[node] and node or nil
  end
  return nodes
end

function Graph:roots()
  return nodes_never(self, 'to')
end

function Graph:leaves()
  return nodes_never(self, 'from')
end

-- The nodes with each after all that point to it, then the reversed graph and its roots. The order
-- is Torch7's, which decides where a network's parameters lie: depth first, back from the leaves.
function Graph:topsort()
  local reversed, twins = self:reverse()
  local originals, sorted, roots = {}, {}, reversed:roots()
  for node, twin in pairs(twins) do
    originals[twin] = node
  end
  local start = graph.Node()
  start:add(roots)
  start:dfs(function(twin)
    sorted[#sorted + 1] = originals[twin]
  end)
  if #sorted < #self.nodes then
    raise('Graph has cycles')
  end
  return sorted, reversed, roots
end

function Graph:hasCycle()
  local start = graph.Node()
  start:add(self:clone().nodes)
  return start:hasCycle()
end

-- The graph in Graphviz's language.
function Graph:todot(title)
  return dot.source(self.nodes, self.edges, title)
end
