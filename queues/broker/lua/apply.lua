-- Takes messages out of a bin and runs each one's writes, if it is still there and its guards hold.
-- job.source, job.kind, job.from_left
-- job.items   {value, index from the left, length then, guards, writes, stays, refusal, stash, restore, far writes}
-- job.stage   where to leave the writes for another slot of a Cluster, if there are any
-- job.slack   how far from its index a list element is looked for
-- job.trash, job.part, job.backward   where to record what is removed, if anywhere; oldest on the left
-- job.aside, job.sweep   where to set aside the other elements, and how many from the head
-- job.sweep_to   the digest of the last of those
-- job.adding   the items are new, and there is nothing to take out
--include batch
--include lists

local source, is_list = job.source, job.kind == 'list' and not job.adding
local length = is_list and redis.call('LLEN', source)

-- Looks at a stretch of a list. An index is no identity, so find() goes by the bytes.
local function stretch(key, size, first, last)
  first, last = math.max(0, first), math.min(size - 1, last)
  local values, where, taken = {}, nil, {}
  while first + #values <= last do
    for _, value in ipairs(read(key, size, first + #values, 1, last - first - #values + 1)) do
      values[#values + 1] = value
    end
  end
  local self = {}
  function self.at(index)
    return values[index - first + 1]
  end
  function self.find(value, hint)
    local best = self.at(hint) == value and not taken[hint] and hint
    if not best then
      if not where then
        where = {}
        for at, each in ipairs(values) do
          where[each] = where[each] or {}
          table.insert(where[each], first + at - 1)
        end
      end
      for _, index in ipairs(where[value] or {}) do
        if not taken[index] and (not best or math.abs(index - hint) < math.abs(best - hint)) then
          best = index
        end
      end
    end
    if best then
      taken[best] = true
    end
    return best
  end
  return self
end

-- Sets item.place for each list item that is still there. Answers the stretch that holds them, or
-- nil if one is missing and may only have shifted far.
local function locate()
  local first, last = math.huge, -1
  for _, item in ipairs(job.items) do
    -- Producers push at the tail, so an index holds as counted from the head.
    item.hint = job.from_left and item[2] or item[2] + length - item[3]
    first, last = math.min(first, item.hint), math.max(last, item.hint)
  end
  if #job.items == 0 then
    return {}
  end
  for _, slack in ipairs({0, job.slack}) do
    local view, shift, missing = stretch(source, length, first - slack - 1, last + slack + 1), 0, false
    for _, item in ipairs(job.items) do
      item.place = view.find(item[1], item.hint + shift)
      shift = item.place and item.place - item.hint or shift
      missing = missing or not item.place
    end
    local sees_head = job.from_left and first - slack <= 0 or not job.from_left and last + slack >= length - 1
    if not missing or (slack > 0 and sees_head) then
      return view
    end
  end
end

-- The index of a value that stood `depth` from the head, if it is still near there; and the length.
local function near(key, from_left, value, depth)
  local size = redis.call('LLEN', key)
  local hint = from_left and depth or size - 1 - depth
  local index = hint >= 0 and redis.call('LINDEX', key, hint) == value and hint
    or stretch(key, size, hint - job.slack, hint + job.slack).find(value, hint)
  return index, size
end

-- Whether a neighbour to insert behind is out of sight, and may only have shifted far.
local function neighbour_strayed()
  for at, item in ipairs(job.items) do
    local write = item[5][1]
    if write and write[1] == 'INSERT-BEHIND' then
      -- Its depth allows for the items before it, which are not in the list yet.
      local depth = tonumber(write[5]) - (at - 1)
      if depth > job.slack and not near(write[2], write[3] == 'left', write[4], depth) then
        return true
      end
    end
  end
end

-- Puts values, given oldest first, just behind a neighbour that stood `depth` from the head.
local function insert_behind(key, from_left, neighbour, depth, values)
  local index, size = near(key, from_left, neighbour, depth)
  -- A neighbour that has just been consumed leaves the values at the front.
  local gap = index and (from_left and index + 1 or index) or (from_left and 0 or size)
  values = from_left and values or reversed(values)
  if gap == 0 then
    push(key, true, reversed(values))
  elseif size - gap <= job.slack and size - gap < gap then
    -- LINSERT would walk the whole list from the left, so the short right part is written again.
    local right = redis.call('LRANGE', key, gap, -1)
    push(key, false, values)
    push(key, false, right)
    remove(key, size + #values + #right, run_of(gap, #right))
  else
    local pivot = redis.call('LINDEX', key, gap - 1)
    redis.call('LSET', key, gap - 1, job.marker)
    for at = #values, 1, -1 do
      redis.call('LINSERT', key, 'AFTER', job.marker, values[at])
    end
    redis.call('LSET', key, gap - 1, pivot)
  end
end

local view = is_list and locate()
if (is_list and not view) or neighbour_strayed() or (job.stage and redis.call('EXISTS', job.stage) == 1) then
  return nil
end

-- An element that has shifted may stand at the very edge of the view, with its neighbour outside.
local function ahead_of(place)
  local index = place + (job.from_left and -1 or 1)
  return index >= 0 and (view.at(index) or redis.call('LRANGE', source, index, index)[1])
end

-- Consumers may have drawn unread elements into the sweep. It then stops at the last item, and
-- the next batch sweeps what is left.
local function sweepable()
  local last = redis.call('LINDEX', source, job.from_left and job.sweep - 1 or -job.sweep)
  if last and digest(last) == job.sweep_to then
    return job.sweep
  end
  local count = 0
  for _, item in ipairs(job.items) do
    if item.place then
      count = math.max(count, job.from_left and item.place + 1 or length - item.place)
    end
  end
  return count
end
local sweep = job.aside and sweepable()

local function blocked(item)
  for _, guard in ipairs(item[4]) do
    local reply = redis.call(unpack(guard[1]))
    if (type(reply) == 'table' and #reply or reply) ~= guard[2] then
      return guard[3]
    end
  end
  return item[7]
end

local function dumps(keys)
  local found = {}
  for _, key in ipairs(keys) do
    local dump = redis.call('DUMP', key)
    if dump then
      found[#found + 1] = {key, math.max(0, redis.call('PTTL', key)), dump}
    end
  end
  return found
end

-- A stream's entries are found by their guards, and removed by their writes.
local unplaced = job.adding or job.kind == 'stream'

local changed, indexes, members, pushed = 0, {}, {}, {LPUSH = 0, RPUSH = 0}
local staged = {}
if job.freeing or job.stage then
  begin_freeing()
end
for _, item in ipairs(job.items) do
  local value = item[1]
  local score = unplaced or (not is_list and redis.call('ZSCORE', source, value))
  local reason = (item.place or score) and blocked(item)
  if not (item.place or score) or reason == '' then
    progress.gone = (progress.gone or 0) + 1
  elseif reason then
    progress.refused, progress.reason = (progress.refused or 0) + 1, reason
  else
    if job.trash then
      local neighbour = is_list and ahead_of(item.place)
      local depth = is_list and (job.from_left and item.place or length - 1 - item.place) or 0
      depth = depth + (job.backward and 0 or progress.changed or 0)
      local record = {job.part, unplaced and '' or value, not unplaced and score, neighbour and digest(neighbour) or false,
        depth, dumps(item[8]), item[9]}
      redis.call(job.backward and 'LPUSH' or 'RPUSH', job.trash, cmsgpack.pack(record))
    end
    for _, write in ipairs(item[5]) do
      if write[1] == 'INSERT-BEHIND' then
        insert_behind(write[2], write[3] == 'left', write[4], tonumber(write[5]), {unpack(write, 6)})
      elseif write[1] == 'REVIVE' then
        if redis.call('EXISTS', write[2]) == 0 then
          redis.call('RESTORE', unpack(write, 2))
        end
      elseif write[1] == 'REPLACE' then
        redis.call('LSET', source, item.place, write[3])
      else
        redis.call(unpack(write))
        if write[2] == source and pushed[write[1]] then
          pushed[write[1]] = pushed[write[1]] + 1
        end
      end
    end
    for _, key in ipairs(item[8]) do
      redis.call('UNLINK', key)
    end
    for _, write in ipairs(item[10]) do
      staged[#staged + 1] = write
    end
    changed = changed + 1
    if item[6] or unplaced then
      -- It was altered in place, or is new.
    elseif is_list then
      indexes[#indexes + 1] = item.place
    else
      members[#members + 1] = value
    end
  end
end
if #members > 0 then
  redis.call('ZREM', source, unpack(members))
end
if #staged > 0 then
  redis.call('SET', job.stage, cmsgpack.pack({job.marker, staged}))
end
if is_list then
  table.sort(indexes)
  -- A move to the front of the same list has shifted the originals.
  for at = 1, #indexes do
    indexes[at] = indexes[at] + pushed.LPUSH
  end
  length = length + pushed.LPUSH + pushed.RPUSH
  remove(source, length, indexes)
end
if job.aside then
  local rest = length - #indexes
  local count = math.min(sweep - #indexes, 2000)
  local values = read(source, rest, job.from_left and 0 or rest - 1, job.from_left and 1 or -1, count)
  push(job.aside, not job.from_left, values)
  remove(source, rest, run_of(job.from_left and 0 or rest - #values, #values))
end
return commit(changed)
