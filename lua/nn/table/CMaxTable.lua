-- nn.CMaxTable()
-- The maximum, element by element, of a table of tensors. In a tie the first gets the gradient.
require('nn.table.extreme')('nn.CMaxTable', 'max', 'gt')
