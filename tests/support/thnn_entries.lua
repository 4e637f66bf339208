-- Calls of the convolution entries of `input.THNN` that only other people's layers use.
local entries = {}

-- The sizes of an input and a weight, how many work tensors each pass takes, and the geometry.
entries.cases = {
  TemporalConvolution = { { 2, 7, 3 }, { 3, 6 }, { 0, 0, 0 }, { 2, 2 } },
  SpatialFullDilatedConvolution = {
    { 2, 2, 4, 5 },
    { 2, 3, 2, 3 },
    { 2, 1, 2 },
    { 3, 2, 3, 2, 2, 1, 2, 3, 2, 1 },
  },
  VolumetricFullDilatedConvolution = {
    { 2, 2, 3, 4, 5 },
    { 2, 3, 2, 2, 3 },
    { 2, 2, 2 },
    { 1, 3, 2, 0, 2, 1, 1, 2, 3, 0, 2, 1 },
  },
  VolumetricConvolution = {
    { 2, 2, 3, 6, 6 },
    { 3, 2, 2, 2, 3 },
    { 2, 1, 2 },
    { 1, 3, 2, 0, 2, 1 },
  },
}

-- Runs the three passes of a case with three outputs, and returns their tensors. `sample(...)` makes
-- a tensor of those sizes, and `pointer(tensor)` an argument.
function entries.run(name, sample, pointer)
  local input_sizes, weight_sizes, buffers, geometry = unpack(entries.cases[name])
  local input, weight, bias = sample(unpack(input_sizes)), sample(unpack(weight_sizes)), sample(3)
  local work = { torch.Tensor(), torch.Tensor() }
  local function call(pass, buffer_count, last, ...)
    local arguments = {}
    for _, list in ipairs({ { ... }, { unpack(work, 1, buffer_count) }, geometry, last }) do
      for _, value in ipairs(list) do
        arguments[#arguments + 1] = torch.isTensor(value) and pointer(value) or value
      end
    end
    input.THNN[name .. '_' .. pass](unpack(arguments))
  end
  local output, gradInput = torch.Tensor(), torch.Tensor()
  local gradWeight, gradBias = torch.ones(weight:size()), torch.ones(3)
  local frame_sizes = name == 'TemporalConvolution' and { 3, 3 } or {}
  call('updateOutput', buffers[1], frame_sizes, input, output, weight, bias)
  local gradOutput = sample(output:size())
  call('updateGradInput', buffers[2], {}, input, gradOutput, gradInput, weight)
  call('accGradParameters', buffers[3], { 0.5 }, input, gradOutput, gradWeight, gradBias)
  return { output, gradInput, gradWeight, gradBias }, input, gradOutput, weight, bias
end

return entries
