-- Finding a span of a list again by its marker, as broker/readers/markers.py does.
--include lists
--include writes
--include tail

-- Whether the span's newest element has `arrivals` elements behind it.
local function marker_fits(list, span, arrivals)
  local newest = list.length - 1 - arrivals
  local width = math.min(#span.marker / 16, span.count, newest + 1)
  local inset = span.inset or 0
  for at = inset < width and inset or 0, width - 1 do
    if digest(element(list, newest - at)) ~= string.sub(span.marker, at * 16 + 1, at * 16 + 16) then
      return false
    end
  end
  return width > 0
end

-- How many elements stand behind the span now, or nil if its marker is not near.
-- At least as many have arrived as the list has grown.
local function find_arrivals(list, span, request)
  if span.tail then
    local arrived = count_arrived(list, span, span.length, request)
    return arrived and math.min(span.arrivals + arrived, list.length)
  end
  local least = span.arrivals + math.max(0, list.length - span.length)
  local tries = math.min(1000, affordable(list, least, request))
  for arrivals = least, math.min(least + tries, list.length - 1) do
    if marker_fits(list, span, arrivals) then
      return arrivals
    elseif list.bytes >= request.budget then
      return nil
    end
  end
end


local function is_upcoming(span, value)
  return string.find(span.upcoming, digest(value), 1, true)
end

-- How many elements from a depth on have been pushed in front of the span, in the place of consumed ones.
local function count_foreign(list, span, first, left, request)
  if (span.upcoming or '') == '' or span.count - left >= #span.upcoming / 16 then
    return 0
  end
  for foreign = 0, math.min(left, 1000) - 1 do
    if is_upcoming(span, element(list, first + foreign)) then
      return foreign
    elseif list.bytes >= request.budget then
      break
    end
  end
  return 0
end
