-- The graph package: directed graphs, their traversal, and pictures of them.
_G.graph = {}

require('graph.Node')
require('graph.Edge')
require('graph.Graph')
require('graph.graphviz')

return graph
