-- Bounded reads and edits of a list. Indexes count from the left, from 0.

local function digest(value)
  return string.sub(redis.sha1hex(value), 1, 16)
end

local function reversed(values)
  local result = {}
  for at = #values, 1, -1 do
    result[#result + 1] = values[at]
  end
  return result
end

local function push(key, on_left, values)
  for at = 1, #values, 1000 do
    redis.call(on_left and 'LPUSH' or 'RPUSH', key, unpack(values, at, math.min(at + 999, #values)))
  end
end

-- Up to count elements from an index onward (step 1) or backward (step -1), within the byte budget.
-- Reads start small, since no size is known beforehand. A seek costs more the deeper it goes, so
-- deep reads are larger.
local function read(key, length, index, step, count)
  local values, bytes, chunk = {}, 0, 1
  local most = math.max(64, math.floor(math.min(index, length - index) / 500))
  count = math.min(count, step == 1 and length - index or index + 1)
  while #values < count and bytes < job.budget do
    chunk = math.min(chunk, count - #values)
    local first = step == 1 and index + #values or index - #values - chunk + 1
    local part = redis.call('LRANGE', key, first, first + chunk - 1)
    local start, base = step == 1 and 0 or chunk + 1, #values
    for at = 1, chunk do
      local value = part[start + at * step]
      values[base + at] = value
      bytes = bytes + #value
    end
    chunk = math.max(1, math.min(chunk * 8, most, math.floor((job.budget - bytes) * #values / (bytes + 1))))
  end
  return values
end

-- Removes the elements at some ascending indexes. LREM by value would walk the list once for each,
-- so they are marked and swept in one walk. The marker never outlives the script.
local function remove(key, length, indexes)
  local count, first, last = #indexes, indexes[1], indexes[#indexes]
  if count == 0 then
    return
  elseif last == count - 1 then
    redis.call('LTRIM', key, count, -1)
  elseif first == length - count then
    redis.call('LTRIM', key, 0, first - 1)
  else
    for _, index in ipairs(indexes) do
      redis.call('LSET', key, index, job.marker)
    end
    redis.call('LREM', key, last < length - first and count or -count, job.marker)
  end
end

local function run_of(first, count)
  local indexes = {}
  for at = 1, count do
    indexes[at] = first + at - 1
  end
  return indexes
end
