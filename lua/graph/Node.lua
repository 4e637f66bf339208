-- graph.Node(data)
-- A node. `children` lists the nodes that it points to, and maps each of them to its position.
-- No traversal recurses, so a chain may be of any length.
local Node = torch.class('graph.Node')

function Node:__init(data)
  self.data, self.id, self.children = data, 0, {}
  self.visited, self.marked = false, false
end

-- Adds a child, or a list of them.
function Node:add(child)
  local children = self.children
  if torch.type(child) == 'table' then
    for _, item in ipairs(child) do
      self:add(item)
    end
  elseif not children[child] then
    children[#children + 1] = child
    children[child] = #children
  end
end

function Node:label()
  return tostring(self.data)
end

-- Walks depth first, into each node for which enter(node) is true. leave(node) follows its children.
local function walk(start, enter, leave)
  local path, positions = { enter(start) and start or nil }, { 0 }
  while #path > 0 do
    local depth = #path
    positions[depth] = positions[depth] + 1
    local child = path[depth].children[positions[depth]]
    if not child then
      leave(table.remove(path))
    elseif enter(child) then
      path[depth + 1], positions[depth + 1] = child, 0
    end
  end
end

local function ignore() end

-- Calls before(node) and after(node) around a node's children, once for each path to it.
function Node:visit(before, after)
  walk(self, function(node)
    if not node.visited then
      (before or ignore)(node)
      return true
    end
  end, after or ignore)
end

-- Calls action(node) once for each node, children first. Sets `visited`, and returns those nodes.
function Node:dfs_dirty(action)
  local nodes = {}
  walk(self, function(node)
    local fresh = not node.visited
    node.visited = true
    return fresh
  end, function(node)
    nodes[#nodes + 1] = node
    action(node)
  end)
  return nodes
end

function Node:dfs(action)
  for _, node in ipairs(self:dfs_dirty(action)) do
    node.visited = false
  end
end

-- Calls action(node) once for each node, nearest first. Sets `marked`, and returns those nodes.
function Node:bfs_dirty(action)
  local queue = { self }
  self.marked = true
  for _, node in ipairs(queue) do
    action(node)
    for _, child in ipairs(node.children) do
      queue[#queue + 1] = not child.marked and child or nil
      child.marked = true
    end
  end
  return queue
end

function Node:bfs(action)
  for _, node in ipairs(self:bfs_dirty(action)) do
    node.marked = false
  end
end

function Node:hasCycle()
  local open, found = {}, false
  walk(self, function(node)
    local fresh = open[node] == nil
    found = found or open[node] == true
    open[node] = fresh or open[node]
    return fresh
  end, function(node)
    open[node] = false
  end)
  return found
end

-- The graph of all edges that can be reached from here.
function Node:graph()
  local result = graph.Graph()
  self:bfs(function(node)
    for _, child in ipairs(node.children) do
      result:add(graph.Edge(node, child))
    end
  end)
  return result
end
