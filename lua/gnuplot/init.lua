-- Torch7's gnuplot package, drawn with matplotlib. Each file named here adds its functions to it.
require('torch')

_G.gnuplot = {}

require('gnuplot.figures')
require('gnuplot.charts')
require('gnuplot.decorations')

return gnuplot
