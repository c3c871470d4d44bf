-- Takes ids from the head of a bin, and applies one template to each. All reads come before the first write,
-- and it writes nothing unless every job is ordinary. Jobs that the operation has refused may stand ahead.
-- request.source    {key, kind, head_left}; request.part is its number among the state's bins
-- request.ids       oldest first. Those that consumers have taken are counted as gone.
-- request.highest   for a sorted set: the score of the last
-- request.most_passed  in a list: how many refused jobs may stand ahead
-- request.template  see model/template.py; an argument that is a table stands for [1] .. id .. [2]
-- request.minimum   for a trim: see removal.lua
-- request.trash     the key of the records, if there is an undo
-- The jobs' keys are made here, so they are not among KEYS. In a Cluster they share the bin's {tag}.
--include batch
--include changes
--include removal

local call, pcall_redis = redis.call, redis.pcall

local function head_of(source, count, request)
  local ids, scores = {}, {}
  if source.kind == 'zset' and not request.trash then
    ids = call('ZRANGE', source.key, '-inf', request.highest, 'BYSCORE', 'LIMIT', 0, count)
  elseif source.kind == 'zset' then
    local flat = call('ZRANGE', source.key, '-inf', request.highest, 'BYSCORE', 'LIMIT', 0, count, 'WITHSCORES')
    for at = 1, #flat / 2 do
      ids[at], scores[at] = flat[2 * at - 1], flat[2 * at]
    end
  elseif source.head_left then
    ids = call('LRANGE', source.key, 0, count - 1)
  else
    local backward = call('LRANGE', source.key, -count, -1)
    for at = 1, #backward do
      ids[at] = backward[#backward + 1 - at]
    end
  end
  return ids, scores
end

-- As head_of, but from the first wanted id on, if no more stand ahead of it than have been refused.
local function behind_refused(source, request, refused)
  local first, count, ids, scores = request.ids[1], #request.ids, {}, {}
  if source.kind == 'zset' then
    local rank = tonumber(pcall_redis('ZRANK', source.key, first))
    local flat = rank and call('ZRANGE', source.key, rank, rank + count - 1, 'WITHSCORES') or {}
    for at = 1, #flat / 2 do
      if tonumber(flat[2 * at]) <= tonumber(request.highest) then
        ids[at], scores[at] = flat[2 * at - 1], flat[2 * at]
      end
    end
    return ids, scores
  end
  local most = math.min(refused, request.most_passed)
  local head = head_of(source, most + count, request)
  for at = 1, most + 1 do
    if head[at] == first then
      return {unpack(head, at, math.min(#head, at + count - 1))}, scores
    end
  end
  return ids, scores
end

-- How many of the wanted ids have gone from the head, and how many of the next stand there in order.
local function overlap(wanted, head)
  local gone, count = 0, 0
  while gone < #wanted and wanted[gone + 1] ~= head[1] do
    gone = gone + 1
  end
  while gone + count < #wanted and wanted[gone + count + 1] == head[count + 1] do
    count = count + 1
  end
  -- A job that was moved to the front makes those that it passed look gone.
  local passed = {}
  for at = 1, gone do
    passed[wanted[at]] = true
  end
  for at = count + 1, gone > 0 and #head or 0 do
    if passed[head[at]] then
      return 0, 0
    end
  end
  return gone, count
end

local function named(pattern, ids, count)
  local names, before, after = {}, pattern[1], pattern[2]
  for at = 1, count do
    names[at] = before .. ids[at] .. after
  end
  return names
end

local function are_ordinary(template, keys)
  local names, rules = {}, template.fields
  for at, field in ipairs(rules) do
    names[at], field.allowed = field.name, field.one_of[1] ~= nil and {}
    for _, value in ipairs(field.one_of) do
      field.allowed[value] = true
    end
  end
  for at = 1, #keys do
    local values = pcall_redis('HMGET', keys[at], unpack(names))
    if values.err then
      return false
    end
    for place = 1, #rules do
      local value, field = values[place], rules[place]
      local ordinary = value
      if value and field.without then
        ordinary = not string.find(value, field.without, 1, true)
      elseif field.allowed then
        ordinary = field.allowed[value]
      end
      if not ordinary then
        return false
      end
    end
  end
  return true
end

-- A record for each of the first jobs that fit in the budget, as apply.lua writes it.
local function records_of(request, ids, scores, count, stashes)
  local records, bytes, pack, nothing = {}, 0, cmsgpack.pack, {}
  local fields = {request.part, '', false, false, 0, nothing, request.template.restore, nothing, false, false}
  for at = 1, count do
    local dumps = {}
    for _, keys in ipairs(stashes) do
      local dump = dump_of(keys[at])
      if dump then
        dumps[#dumps + 1], bytes = dump, dump[4] and bytes + math.max(0, dump[4] - #dump[3]) or bytes
      end
    end
    fields[2], fields[3], fields[6] = ids[at], scores[at] or false, dumps
    records[at] = pack(fields)
    bytes = bytes + #records[at]
    if bytes >= request.budget then
      break
    end
  end
  return records
end

local function write_for_each(write, ids, keys, count, job)
  local places, names, run = {}, {}, runner_of(write)
  for at, part in ipairs(write) do
    if type(part) == 'table' then
      local is_job = part[1] == job[1] and part[2] == job[2]
      places[#places + 1], names[#names + 1] = at, is_job and keys or named(part, ids, count)
    else
      -- Redis would turn a number into text at every call.
      write[at] = tostring(part)
    end
  end
  for at = 1, count do
    for place = 1, #places do
      write[places[place]] = names[place][at]
    end
    run(unpack(write))
  end
end

local function take_out(source, ids, count, at_head)
  if source.kind == 'zset' then
    call('ZREM', source.key, unpack(ids, 1, count))
  elseif not at_head then
    for at = 1, count do
      call('LREM', source.key, source.head_left and 1 or -1, ids[at])
    end
  elseif source.head_left then
    call('LTRIM', source.key, count, -1)
  else
    call('LTRIM', source.key, 0, -count - 1)
  end
end

return run_batch(function(request, progress)
  local template, source = request.template, request.source
  local ids, scores = head_of(source, #request.ids, request)
  local gone, count = overlap(request.ids, ids)
  local at_head = count > 0 or progress.refused == 0
  if not at_head then
    ids, scores = behind_refused(source, request, progress.refused)
    gone, count = overlap(request.ids, ids)
  end
  count = math.min(count, room_above_minimum(request))
  if count == 0 or obstacle(template) then
    return nil
  end
  local keys, stashes = named(template.job, ids, count), {}
  if not are_ordinary(template, keys) then
    return nil
  end
  for _, pattern in ipairs(template.absent) do
    if pcall_redis('EXISTS', unpack(named(pattern, ids, count))) ~= 0 then
      return nil
    end
  end
  for _, pattern in ipairs(template.stash) do
    local is_job = pattern[1] == template.job[1] and pattern[2] == template.job[2]
    local names = is_job and keys or named(pattern, ids, count)
    if is_job or call('EXISTS', unpack(names)) > 0 then
      stashes[#stashes + 1] = names
    end
  end
  if request.trash then
    local records = records_of(request, ids, scores, count, stashes)
    count = #records
    call('RPUSH', request.trash, unpack(records))
  elseif not template.push then
    ignore_memory_limit(request)
  end
  for _, write in ipairs(template.writes) do
    write_for_each(write, ids, keys, count, template.job)
  end
  if template.push then
    call(template.push[1], template.push[2], unpack(ids, 1, count))
  end
  run_writes(template.once)
  for _, names in ipairs(stashes) do
    call('UNLINK', unpack(names, 1, count))
  end
  keeping_ttl(request, progress, function() take_out(source, ids, count, at_head) end)
  progress.gone = progress.gone + gone
  return count
end)
