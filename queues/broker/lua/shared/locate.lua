-- Finding list elements that were read a moment ago. A depth is no identity, so it goes by the bytes.
--include lists
--include writes
--include tail

local function search(list, wanted, shift, taken, request)
  local function fits(depth)
    return not taken[depth] and element(list, depth) == wanted.value
  end
  local expected = wanted.depth + shift
  if fits(expected) then
    return expected
  end
  local limit = list.bytes + request.budget
  -- With no arrivals, the element is as far from the tail as it was.
  if fits(wanted.depth + list.length - wanted.length) then
    return wanted.depth + list.length - wanted.length
  end
  local reach = math.min(1000, affordable(list, expected, request))
  for _, step in ipairs({-1, 1}) do
    for distance = 1, reach do
      if list.bytes >= limit then
        return nil
      elseif fits(expected + step * distance) then
        return expected + step * distance
      end
    end
  end
end

-- For an element that would stand beyond the head by now: nil if it is not among the first `count`.
local function search_head(list, wanted, count)
  for depth = count - 1, 0, -1 do
    if element(list, depth) == wanted.value then
      return depth
    end
  end
end

-- Whether each element is as far from the tail as it was, but for the arrivals. It sets their places.
local function fit_behind(list, elements, arrived)
  for _, wanted in ipairs(elements) do
    local depth = wanted.depth + list.length - wanted.length - arrived
    wanted.place = depth >= 0 and depth or nil
    if wanted.place and element(list, depth) ~= wanted.value then
      return false
    end
  end
  return true
end

-- Where bodies repeat, an equal one nearby may be an arrival, so only the exact place will do.
local function locate_by_tail(list, elements, span, request)
  local arrived = count_arrived(list, span, elements[1].length, request)
  if not arrived then
    return false
  end
  -- To assume more arrivals is safe, and brings bodies that come in a cycle into line.
  for more = 0, request.unsure and 32 or 0 do
    if fit_behind(list, elements, arrived + more) then
      span.arrivals = span.arrivals + arrived + more
      return true
    end
  end
  return false
end

-- Takes {value, depth, length} for each, and sets `place` to its depth now. One that consumers have
-- taken gets none. Returns false if any is missing for another reason: it may only have moved far.
local function locate(list, elements, request)
  if request.span and request.span.tail then
    return locate_by_tail(list, elements, request.span, request)
  end
  local deepest_first = {unpack(elements)}
  table.sort(deepest_first, function(one, other) return one.depth > other.depth end)
  local shift, taken, ahead = 0, {}, math.huge
  for _, wanted in ipairs(deepest_first) do
    if list.bytes >= 2 * request.budget then
      return false
    elseif wanted.depth + shift >= 0 then
      wanted.place = search(list, wanted, shift, taken, request)
      if not wanted.place then
        return false
      end
    elseif ahead <= 16 then
      wanted.place = search_head(list, wanted, ahead)
    else
      return false
    end
    if wanted.place then
      shift, taken[wanted.place], ahead = wanted.place - wanted.depth, true, math.min(ahead, wanted.place)
    end
  end
  return true
end
