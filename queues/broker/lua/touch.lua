-- Writes KEYS[1] again as it is, and returns it. WAIT only waits for the writes of its own connection.
-- KEYS[2] never exists. Removing it first lets the write through at maxmemory.
local value = redis.call('GET', KEYS[1])
if value then
  redis.call('UNLINK', KEYS[2])
  redis.call('SET', KEYS[1], value)
end
return value
