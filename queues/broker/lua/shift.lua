-- Moves the oldest elements of a span to another list, or drops them. No body leaves Redis.
-- job.source, job.from_left   the list, and whether its head is the left end
-- job.target, job.to_left     the list to push on, if any, and the end
-- job.most                    the most elements to move
--include batch
--include lists

local span = progress.span
local length = redis.call('LLEN', job.source)
local toward_head = job.from_left and -1 or 1

local function from_tail(position, count)
  if position >= length then
    return {}
  end
  return read(job.source, length, job.from_left and length - 1 - position or position, toward_head, count)
end

local width = math.min(#span.anchor / 16, span.count)

local function anchored(values, start)
  for at = 1, math.min(width, #values - start) do
    if digest(values[start + at]) ~= string.sub(span.anchor, at * 16 - 15, at * 16) then
      return false
    end
  end
  return #values > start
end

-- The same search as the reader's: first the shift that needs no consumer, then the nearest.
local function find_arrivals()
  local grown = span.arrivals + math.max(0, length - span.length)
  if anchored(from_tail(grown, width), 0) then
    return grown
  end
  local window = from_tail(span.arrivals, 1000)
  local whole = span.arrivals + #window == length
  for shift = 0, #window - (whole and 1 or width) do
    if anchored(window, shift) then
      return span.arrivals + shift
    end
  end
end

local arrivals = find_arrivals()
if not arrivals then
  return nil
end
local left = math.min(span.count, length - arrivals)
local offset = length - arrivals - left
local count = math.min(left, job.most)
if offset > 0 then
  count = math.min(count, math.max(10, math.floor(job.seek_budget / math.min(offset, length - offset))))
end

if job.target then
  local values = read(job.source, length, job.from_left and offset or length - 1 - offset, -toward_head, count)
  count = #values
  push(job.target, job.to_left, values)
else
  begin_freeing()
end
remove(job.source, length, run_of(job.from_left and offset or length - offset - count, count))

span.arrivals, span.length, span.count = arrivals, length - count, left - count
if span.count == 0 then
  progress.span = nil
end
return commit(count)
