-- Bounded reads and edits of a list. A depth counts from the head, where the oldest element is at 0.
-- Redis cannot tell an element's size without reading it, so elements are read one at a time.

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

-- bin.key, bin.head_left
local function open_list(bin)
  return {key = bin.key, head_left = bin.head_left, length = redis.call('LLEN', bin.key), seen = {}, bytes = 0}
end

-- Counted from the nearer end, since Redis 6.2 starts from whichever end the sign names.
local function index_of(list, depth)
  local index = list.head_left and depth or list.length - 1 - depth
  return index * 2 > list.length and index - list.length or index
end

-- The element at a depth, or false outside the list. list.bytes adds up what has been read.
local function element(list, depth)
  if depth < 0 or depth >= list.length then
    return false
  end
  local value = list.seen[depth]
  if not value then
    value = redis.call('LINDEX', list.key, index_of(list, depth))
    list.seen[depth], list.bytes = value, list.bytes + #value
  end
  return value
end

-- How many elements around a depth one script can afford to read, since each takes a seek.
local function affordable(list, depth, request)
  return math.max(4, math.floor(request.seek_budget / (math.max(0, math.min(depth, list.length - depth)) + 1)))
end

-- Turning an index into text takes Redis as long as the read itself, so it is done once for each.
local index_texts = {}

-- Up to `count` elements from a depth toward the tail (step 1) or the head (step -1).
-- It stops after the element that passes the budget.
local function read(list, depth, step, count, budget)
  local values, bytes, call, key = {}, 0, redis.call, list.key
  local index, stride = index_of(list, depth), list.head_left and step or -step
  for at = 1, math.min(count, step == 1 and list.length - depth or depth + 1) do
    local text = index_texts[index] or tostring(index)
    local value = call('LINDEX', key, text)
    index_texts[index] = text
    values[at], bytes, index = value, bytes + #value, index + stride
    if bytes >= budget then
      break
    end
  end
  return values, bytes
end

local function push(key, on_left, values)
  for at = 1, #values, 1000 do
    redis.call(on_left and 'LPUSH' or 'RPUSH', key, unpack(values, at, math.min(at + 999, #values)))
  end
end

local function resized(list, change)
  list.length, list.seen = list.length + change, {}
end

-- Both take values oldest first.
local function push_back(list, values)
  push(list.key, not list.head_left, values)
  resized(list, #values)
end

local function push_front(list, values)
  push(list.key, list.head_left, reversed(values))
  resized(list, #values)
end

local function trim(list, at_head, count)
  if count == 0 then
    return
  elseif at_head == list.head_left then
    redis.call('LTRIM', list.key, count, -1)
  else
    redis.call('LTRIM', list.key, 0, -count - 1)
  end
  list.trims = (list.trims or 0) + 1
  resized(list, -count)
end

-- Removes the elements at some ascending depths. LREM by value would walk the list once for each,
-- so they are marked and removed in one walk. The tombstone never outlives the script.
local function remove(list, depths, tombstone)
  local count, first, last = #depths, depths[1], depths[#depths]
  if count == 0 then
    return
  elseif last == count - 1 or first == list.length - count then
    return trim(list, last == count - 1, count)
  end
  for _, depth in ipairs(depths) do
    redis.call('LSET', list.key, index_of(list, depth), tombstone)
  end
  local from_head = last < list.length - first
  redis.call('LREM', list.key, from_head == list.head_left and count or -count, tombstone)
  resized(list, -count)
end
