-- Finding a span of a list again by its anchor, as broker/readers/anchors.py does.
--include lists

-- Whether the span's newest element has `arrivals` elements behind it.
local function anchored(list, span, arrivals)
  local newest = list.length - 1 - arrivals
  local width = math.min(#span.anchor / 16, span.count, newest + 1)
  local inset = span.inset or 0
  for at = inset < width and inset or 0, width - 1 do
    if digest(element(list, newest - at)) ~= string.sub(span.anchor, at * 16 + 1, at * 16 + 16) then
      return false
    end
  end
  return width > 0
end

-- How many elements stand behind the span now, or nil if its anchor is not near.
-- At least as many have arrived as the list has grown.
local function find_arrivals(list, span, request)
  local least = span.arrivals + math.max(0, list.length - span.length)
  local tries = math.min(1000, affordable(list, least, request))
  for arrivals = least, math.min(least + tries, list.length - 1) do
    if anchored(list, span, arrivals) then
      return arrivals
    elseif list.bytes >= request.budget then
      return nil
    end
  end
end
