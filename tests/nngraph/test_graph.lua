require('nngraph')
local check = require('check')

local function build(edges)
  local g, nodes = graph.Graph(), {}
  for i = 1, 7 do
    nodes[i] = graph.Node(i)
  end
  for _, edge in ipairs(edges) do
    g:add(graph.Edge(nodes[edge[1]], nodes[edge[2]]))
  end
  return g, nodes
end

local function data_of(nodes)
  local list = {}
  for i, node in ipairs(nodes) do
    list[i] = node.data
  end
  return list
end

local EDGES = { { 5, 2 }, { 1, 2 }, { 7, 3 }, { 2, 3 }, { 2, 6 }, { 4, 6 }, { 1, 4 } }

check.test('orders of nodes', function()
  local g, nodes = build(EDGES)
  check.recorded({ data_of(g:roots()), data_of(g:leaves()), data_of(g:topsort()) })
  check.recorded(data_of(g:reverse():clone():topsort()))
  for _, traversal in ipairs({ 'dfs', 'bfs', 'visit' }) do
    local seen = {}
    nodes[1][traversal](nodes[1], function(node)
      seen[#seen + 1] = node
    end)
    check.recorded(data_of(seen))
  end
  check.recorded(g:todot('title'))
end)

check.test('cycles', function()
  local g, nodes = build(EDGES)
  check.equal({ g:hasCycle(), nodes[1]:hasCycle() }, { false, false })
  g:add(graph.Edge(nodes[3], nodes[1]))
  check.equal({ g:hasCycle(), nodes[1]:hasCycle() }, { true, true })
end)

check.own('names stay text in a picture', function()
  local x = nn.Identity()():annotate({
    name = 'a"]; n9 [x="\\',
    description = 'C:\\lib',
    graphAttributes = { ['odd key'] = 'b\\" c\\' },
  })
  local source = nn.gModule({ x }, { x }).fg:todot('say "so"')
  for _, text in ipairs({
    [[label="say \"so\"";]],
    [[label="a\"]; n9 [x=\"\\ (1)\ndesc = C:\\lib\l]],
    [["odd key"="b\" c\\"]],
  }) do
    assert(source:find(text, 1, true), source)
  end
end)
