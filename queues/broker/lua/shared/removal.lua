-- What holds for every script that takes messages out of a bin.

-- How many more may go. request.minimum is a trim's promise: {keep, lengths: commands that count the state}.
local function room_above_minimum(request)
  if not request.minimum then
    return math.huge
  end
  local held = 0
  for _, command in ipairs(request.minimum.lengths) do
    held = held + redis.call(unpack(command))
  end
  return math.max(0, held - request.minimum.keep)
end

-- Runs `take`. Redis deletes a key that it leaves empty, so the key's time to live is noted for the undo.
local function keeping_ttl(request, progress, take)
  local ttl = request.undoable and redis.call('PTTL', request.source.key) or -1
  take()
  if ttl > 0 and redis.call('EXISTS', request.source.key) == 0 then
    progress.ttls = progress.ttls or {}
    progress.ttls[tostring(request.part)] = math.max(1, math.floor(ttl / 1000))
  end
end


-- A key as a record holds it, or nil. DUMP compresses, up to 90 times, so a long one also gets the key's size.
local function dump_of(key)
  local dump = redis.call('DUMP', key)
  local size = dump and #dump > 512 and tonumber(redis.pcall('MEMORY', 'USAGE', key, 'SAMPLES', '50'))
  return dump and {key, math.max(0, redis.call('PTTL', key)), dump, size or nil} or nil
end
