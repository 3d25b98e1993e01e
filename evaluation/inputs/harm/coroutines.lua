-- Coroutines, errors and strings.
local next_word = coroutine.wrap(function()
  for i = 1, math.huge do coroutine.yield(string.format("%x", i * 31 % 50021)) end
end)
local total = 0
for i = 1, 1000000 do
  local _, word = pcall(i % 10 == 0 and error or string.upper, next_word(), 0)
  total = total + #word + math.sin(i)
end
print(total)
