local check = require('check')
require('gnuplot')

check.test('histc', function()
  local values = check.sample(1, 5, 8)
  check.recorded({ gnuplot.histc(values, 4), gnuplot.histc(values, 3, -0.5, 0.5) })
  check.recorded(gnuplot.histc(values).raw)
end)
