-- Counting the arrivals in a list whose bodies repeat, by the rules of broker/readers/tails.py.
-- It needs lists.lua and writes.lua.

local REMEMBERED, LEAST_ELEMENTS, LEAST_CHANGES = 500, 24, 8

-- The digests of up to `count` elements, newest first, from the one that has `behind` elements behind it.
local function names_from(list, behind, count, budget)
  local values, known = read(list, list.length - 1 - behind, -1, count, budget), {}
  for at, value in ipairs(values) do
    known[value] = known[value] or digest(value)
    values[at] = known[value]
  end
  return table.concat(values)
end

local function is_distinctive(names)
  local count, changes = #names / 16, 0
  for at = 1, #names - 16, 16 do
    if string.sub(names, at, at + 15) ~= string.sub(names, at + 16, at + 31) then
      changes = changes + 1
    end
  end
  local periodic = string.find(names, string.sub(names, 1, math.floor(count / 2) * 16), 17, true)
  return count >= LEAST_ELEMENTS and changes >= LEAST_CHANGES and not periodic
end

-- How many places beyond `first` the remembered elements stand, or nil if they are not within `reach`.
local function search_tail(list, tail, first, reach, request)
  local names = names_from(list, first, reach + #tail.names / 16, request.budget)
  local probe, at_head = string.sub(tail.names, 1, LEAST_ELEMENTS * 16), first + #names / 16 == list.length
  local at = string.find(names, probe, 1, true)
  while at do
    -- Consumers may have taken the oldest of them.
    local left = string.sub(names, at, at + #tail.names - 1)
    if left == tail.names or (at_head and left == string.sub(tail.names, 1, #left) and is_distinctive(left)) then
      return (at - 1) / 16
    end
    at = string.find(names, probe, at + 16, true)
  end
end

local function most_arrivals(tail, grown)
  local written = not tail.either_end and writes_since(tail.writes)
  if written and written >= math.abs(grown) then
    return written == -grown and 0 or written
  end
end

local function remember_tail(key, head_left, span, request)
  local list = open_list({key = key, head_left = head_left})
  span.length, span.tail.behind = list.length, 0
  span.tail.names = names_from(list, 0, REMEMBERED, request.budget / 4)
  span.tail.writes = count_writes()
  if span.tail.writes then
    -- The receipt has yet to be written.
    span.tail.writes.count = span.tail.writes.count + 1
  end
end

-- How many elements have arrived since the list was `length` long, or nil if that takes a longer search.
-- If it can only give the most that may have arrived, it sets request.unsure.
local function count_arrived(list, span, length, request)
  request.afterwards = function(progress)
    progress.lost_place = progress.lost_place or request.unsure
    if progress.span then
      remember_tail(list.key, list.head_left, progress.span, request)
    end
  end
  local tail, grown = span.tail, list.length - length
  local behind, least = tail.behind or 0, math.max(0, grown)
  local none_left = grown == 0 or (grown > 0 and tail.unconsumed)
  local distinctive = is_distinctive(tail.names)
  if none_left or distinctive then
    if names_from(list, behind + least, #tail.names / 16, request.budget) == tail.names then
      return least
    end
  end
  if distinctive then
    local further = search_tail(list, tail, behind + least, math.min(1000, affordable(list, behind + least, request)), request)
    return further and least + further
  end
  local most = most_arrivals(tail, grown) or list.length
  request.unsure = most > 0 or nil
  return most
end
