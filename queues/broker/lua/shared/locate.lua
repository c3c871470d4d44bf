-- Finding list elements that were read a moment ago. A depth is no identity, so it goes by the bytes.
--include lists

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

-- Takes {value, depth, length} for each, and sets `place` to its depth now. One that consumers have
-- taken gets none. Returns false if any is missing for another reason: it may only have moved far.
local function locate(list, elements, request)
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
